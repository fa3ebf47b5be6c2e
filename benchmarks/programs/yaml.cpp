// C++ with exceptions: writes and reads YAML, and converts values that are not always numbers.
#include "driver.h"
#include <sstream>
#include <yaml-cpp/yaml.h>

static std::string document()
{
    std::istringstream words(std::string((char *)text, text_size));
    YAML::Emitter out;
    out << YAML::BeginSeq;
    for (int i = 0; i < 150; i++) {
        std::string word[3];
        words >> word[0] >> word[1] >> word[2];
        out << YAML::BeginMap << "title" << word[0] + " " + word[1] << "count";
        if (i % 5 == 0)
            out << word[2];
        else
            out << next_random() % 1000;
        out << "tags" << YAML::Flow << YAML::BeginSeq << word[1] << word[2] << YAML::EndSeq
            << YAML::EndMap;
    }
    out << YAML::EndSeq;
    return out.c_str();
}

static void work(void)
{
    std::string source = document();
    for (const YAML::Node &record : YAML::Load(source))
        try {
            note_number(record["count"].as<unsigned>() + record["tags"].size());
        } catch (const YAML::BadConversion &error) {
            note_number(error.mark.pos);
        }
    for (int i = 0; i < 20; i++)
        try {
            note_number(YAML::Load(source.substr(0, 100 + next_random() % 300) + "]: {").size());
        } catch (const YAML::ParserException &error) {
            note(error.msg.data(), error.msg.size());
        }
}
