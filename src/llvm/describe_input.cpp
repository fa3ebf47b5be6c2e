/* Hidden options by which the commands ask what LLVM's own parsers find in a .ll, .bc or .mir file.
 * Each prints its answer and ends llc:
 *
 *   -ralab-print-triple=FILE      "triple: arm64-apple-macos" and "architecture: aarch64", if any
 *   -ralab-print-processor=FILE   those, and "processor: apple-m1" if a function names one
 */
#include "llvm/bridge.h"

#include <llvm/CodeGen/MIRParser/MIRParser.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>

namespace ralab
{
namespace
{

[[noreturn]] void endDescription(int status)
{
    llvm::outs().flush();
    _Exit(status);
}

[[noreturn]] void describeInput(StringRef path, bool withProcessor)
{
    /* The parsers call this before they read any function. */
    auto printTriple = [&](StringRef triple, StringRef) -> std::optional<std::string> {
        llvm::Triple named(llvm::Triple::normalize(triple));
        if (!triple.empty())
            llvm::outs() << "triple: " << named.str()
                         << "\narchitecture: " << llvm::Triple::getArchTypeName(named.getArch())
                         << "\n";
        if (!withProcessor)
            endDescription(EXIT_SUCCESS);
        return std::nullopt;
    };
    llvm::LLVMContext context;
    llvm::SMDiagnostic error;
    std::unique_ptr<llvm::Module> module;
    if (!path.ends_with_insensitive(".mir"))
        module = llvm::parseIRFile(path, error, context, llvm::ParserCallbacks(printTriple));
    else if (auto parser = llvm::createMIRParserFromFile(path, error, context))
        module = parser->parseIRModule(printTriple);
    if (!module) {
        if (!error.getMessage().empty())
            error.print(nullptr, llvm::errs(), false);
        endDescription(EXIT_FAILURE);
    }
    auto naming = llvm::find_if(*module, [](const llvm::Function &function) {
        return !function.isDeclaration() && function.hasFnAttribute("target-cpu");
    });
    if (naming != module->end())
        llvm::outs() << "processor: " << naming->getFnAttribute("target-cpu").getValueAsString()
                     << "\n";
    endDescription(EXIT_SUCCESS);
}

llvm::cl::opt<std::string> printTripleOption("ralab-print-triple", llvm::cl::ReallyHidden,
                                             llvm::cl::callback([](const std::string &path) {
                                                 describeInput(path, false);
                                             }));
llvm::cl::opt<std::string> printProcessorOption("ralab-print-processor", llvm::cl::ReallyHidden,
                                                llvm::cl::callback([](const std::string &path) {
                                                    describeInput(path, true);
                                                }));

} // namespace
} // namespace ralab
