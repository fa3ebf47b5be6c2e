// C++ with exceptions: parses and evaluates formulas, of which some are malformed.
#include "driver.h"
#include <muParser.h>

static std::string formula(int depth)
{
    static const char *leaves[] = {"x", "y", "2", "0.5", "x^2", "3*y"};
    static const char *operators[] = {"+", "-", "*", "<"};
    if (depth == 0)
        return leaves[next_random() % 6];
    std::string left = formula(depth - 1), right = formula(depth - 1);
    if (next_random() % 5 == 0)
        return "min(" + left + ", abs(" + right + "))";
    return "(" + left + operators[next_random() % 4] + right + ")";
}

static void work(void)
{
    mu::Parser parser;
    double x = 0, y = 0;
    parser.DefineVar("x", &x);
    parser.DefineVar("y", &y);
    for (int i = 0; i < 250; i++) {
        std::string source = formula(4);
        if (i % 4 == 0)
            source[next_random() % source.size()] = ')';
        try {
            parser.SetExpr(source);
            double sum = 0;
            for (x = 0, y = 1; x < 1; x += 0.004, y -= 0.01)
                sum += parser.Eval();
            note(&sum, sizeof sum);
        } catch (const mu::ParserError &error) {
            note(error.GetMsg().data(), error.GetMsg().size());
        }
    }
}
