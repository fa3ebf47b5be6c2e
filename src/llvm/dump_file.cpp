#include "llvm/dump_file.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ralab
{
namespace
{

constexpr llvm::StringLiteral MARK = "; module ";

/* A module that is no file, such as what a linker merged, is told apart by its functions. */
std::string headingOf(const llvm::Module &module)
{
    llvm::SmallString<256> name;
    if (llvm::sys::fs::real_path(module.getModuleIdentifier(), name)) {
        std::string functions;
        for (const llvm::Function &function : module)
            functions += function.getName();
        name = module.getModuleIdentifier() + " " + llvm::utohexstr(llvm::xxh3_64bits(functions));
    }
    std::string heading(MARK);
    llvm::raw_string_ostream out(heading);
    llvm::printEscapedString(name, out);
    out << " for " << module.getTargetTriple().str() << "\n";
    return heading;
}

} // namespace

DumpFile::~DumpFile()
{
    if (printer.out && printer.out != stdout)
        fclose(printer.out);
}

void DumpFile::check(bool succeeded) const
{
    if (!succeeded)
        fail("cannot write " + path + ": " + strerror(errno));
}

void DumpFile::open(const std::string &chosen, const llvm::Module &module, Arena *arena)
{
    path = chosen;
    if (path.empty())
        return;
    heading = headingOf(module);
    printer.arena = arena;
    printer.out = path == "-" ? stdout : fopen(path.c_str(), "ae");
    check(printer.out);
    struct stat status{};
    check(fstat(fileno(printer.out), &status) == 0);
    isShared = printer.out != stdout && S_ISREG(status.st_mode);
    lock();
    if (isShared)
        dropOwnSections();
    startSection();
    finishFunction();
}

void DumpFile::lock()
{
    if (isShared && !std::exchange(isLocked, true))
        check(flock(fileno(printer.out), LOCK_EX) == 0);
}

/* In place, as other compilers have the file open. One that has no sections is replaced whole. */
void DumpFile::dropOwnSections()
{
    off_t size = lseek(fileno(printer.out), 0, SEEK_END);
    if (!size)
        return;
    int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    check(file >= 0);
    void *mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    check(mapped != MAP_FAILED);
    StringRef text(static_cast<const char *>(mapped), size);
    size_t kept = 0;
    for (StringRef rest = text.starts_with(MARK) ? text : ""; !rest.empty();) {
        size_t next = rest.find(("\n" + MARK).str());
        StringRef section = rest.take_front(next == StringRef::npos ? next : next + 1);
        rest = rest.drop_front(section.size());
        if (section.starts_with(heading))
            continue;
        if (section.data() != text.data() + kept)
            memmove(static_cast<char *>(mapped) + kept, section.data(), section.size());
        kept += section.size();
    }
    munmap(mapped, size);
    check(ftruncate(file, static_cast<off_t>(kept)) == 0);
    close(file);
}

void DumpFile::startSection()
{
    fputs(heading.c_str(), printer.out);
    text_print_header(printer.out);
    printer.printed = nullptr;
}

void DumpFile::write(const Function &function, const Allocation *allocation)
{
    if (!isOpen())
        return;
    if (isShared && !isLocked) {
        lock();
        if (lseek(fileno(printer.out), 0, SEEK_END) != end)
            startSection();
    }
    module_print_function(&printer, &function, allocation);
    /* The allocator that runs next may crash, and this is what reproduces that. */
    check(fflush(printer.out) == 0 && !ferror(printer.out));
}

void DumpFile::finishFunction()
{
    if (!isOpen())
        return;
    check(fflush(printer.out) == 0 && !ferror(printer.out));
    if (!std::exchange(isLocked, false))
        return;
    end = lseek(fileno(printer.out), 0, SEEK_END);
    check(flock(fileno(printer.out), LOCK_UN) == 0);
}

} // namespace ralab
