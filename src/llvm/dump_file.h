/* A file of .ra text that all compilers of a build may write at once.
 *
 * Each writes a function at a time under a lock, in sections that start with a comment naming its
 * module. Compiling a module again replaces that module's sections, and keeps the others. */
#pragma once

#include "llvm/bridge.h"

extern "C" {
#include "ir/text.h"
}

namespace ralab
{

class DumpFile
{
  public:
    DumpFile() = default;
    DumpFile(const DumpFile &) = delete;
    DumpFile &operator=(const DumpFile &) = delete;
    ~DumpFile();

    /* An empty path leaves it closed, and "-" is standard output. */
    void open(const std::string &chosen, const llvm::Module &module, Arena *arena);
    bool isOpen() const
    {
        return printer.out;
    }

    /* The file stays locked until finishFunction, which keeps a function's phases together. */
    void write(const Function &function, const Allocation *allocation);
    void finishFunction();

  private:
    void lock();
    void dropOwnSections();
    void startSection();
    void check(bool succeeded) const;

    std::string path, heading;
    ModulePrinter printer{};
    bool isShared = false; /* a regular file */
    bool isLocked = false;
    off_t end = -1; /* of the file, as this compiler left it */
};

} // namespace ralab
