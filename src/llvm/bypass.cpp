#include "llvm/bypass.h"

#include "llvm/architecture.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/StringSaver.h>

#include <dlfcn.h>
#include <unistd.h>

namespace ralab
{
namespace
{

using Words = std::vector<std::string>;

/* With response files expanded, and one dash before each option. */
Words argumentsOf(pid_t process)
{
    auto file = llvm::MemoryBuffer::getFileAsStream("/proc/" + llvm::Twine(process) + "/cmdline");
    if (!file)
        return {};
    SmallVector<const char *> words;
    for (const char *word = (*file)->getBufferStart(); word < (*file)->getBufferEnd();
         word += strlen(word) + 1)
        words.push_back(word);
    llvm::BumpPtrAllocator memory;
    llvm::StringSaver saver(memory);
    llvm::cl::ExpandResponseFiles(saver, llvm::cl::TokenizeGNUCommandLine, words);
    Words arguments;
    for (StringRef word : words)
        arguments.push_back(word.drop_front(word.starts_with("--")).str());
    return arguments;
}

bool has(const Words &arguments, ArrayRef<const char *> patterns)
{
    return llvm::any_of(arguments, [&](StringRef word) { return matchesAny(word, patterns); });
}

bool leavesCodeToLinker(const Words &arguments)
{
    bool optimizesAtLink = false;
    for (StringRef word : arguments)
        if (matchesAny(word, {"-flto", "-flto=*", "-fno-lto"}))
            optimizesAtLink = word != "-fno-lto";
    return optimizesAtLink && !has(arguments, {"-E", "-M", "-MM", "-fsyntax-only"});
}

bool linksWithPlugin(const Words &arguments)
{
    for (size_t n = 1; n < arguments.size(); n++)
        if (StringRef(arguments[n]).contains("-ralab=") &&
            (StringRef(arguments[n]).starts_with("-Wl,") || arguments[n - 1] == "-Xlinker"))
            return true;
    return false;
}

/* llc -run-pass builds its own list of passes. */
bool runsAllocatorAlone(const Words &arguments)
{
    for (size_t n = 1; n < arguments.size(); n++) {
        StringRef passes = arguments[n];
        if ((passes.consume_front("-run-pass=") || arguments[n - 1] == "-run-pass") &&
            llvm::any_of(llvm::split(passes, ','), [](StringRef pass) {
                return matchesAny(pass,
                                  {"greedy", "regallocbasic", "regallocfast", "regallocpbqp"});
            }))
            return true;
    }
    return false;
}

} // namespace

void refuseBypass(StringRef allocator)
{
    Words arguments = argumentsOf(getpid());
    if (has(arguments,
            {"-enable-new-pm", "-enable-new-pm=1", "-enable-new-pm=true", "-passes", "-passes=*"}))
        fail("the plugin does not hook the new pass manager; leave out -enable-new-pm and -passes");
    if (runsAllocatorAlone(arguments))
        fail("the plugin does not hook -run-pass; use -start-before=greedy in its place");
    /* The linker's flags are known only to the driver, which may have started this compiler. */
    if (!leavesCodeToLinker(arguments) || linksWithPlugin(arguments) ||
        linksWithPlugin(argumentsOf(getppid())))
        return;
    Dl_info plugin{};
    dladdr(reinterpret_cast<void *>(&refuseBypass), &plugin);
    fail(llvm::Twine("with -flto the linker allocates the registers. Compile without -ralab, and "
                     "link with -fuse-ld=lld -Wl,-mllvm,-load=") +
         plugin.dli_fname + " -Wl,-mllvm,-ralab=" + allocator);
}

} // namespace ralab
