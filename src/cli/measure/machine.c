#include "cli/measure/machine.h"

#include <sys/utsname.h>

static const RunnableMachine MACHINES[] = {
    {"ppc64le", "powerpc64le", "qemu-ppc64le", "power10", "ppc64el", "", "--mcpu=future",
     "^((mr|fmr|vmr|mcrf|crmove) |xxlor [0-9]+, ([0-9]+), \\3$)", "^p?(l|st)",
     "^(p?l[ia]|lis|lxvkq|lvs[lr]|lwsync)( |$)", false},
    {"riscv64", "riscv64", "qemu-riscv64", "rv64,v=true,vlen=128,vext_spec=v1.0", "riscv64", "",
     "--mattr=+m,+a,+f,+d,+c,+v,+zfh,+zba,+zbb,+zbs", "^(mv|fmv\\.[hsd]|vmv[1248]r\\.v) ",
     "^(f?[ls][bhwd]u? |lr\\.|sc\\.|amo|v[ls](m|[1248]r|[a-z0-9]*ei?[0-9]+(ff)?)\\.v )", "^$",
     false},
    /* llc does not tell the assembler which extensions the functions use. */
    {"aarch64", "aarch64", "qemu-aarch64", "max,sve256=on,pauth-impdef=on", "arm64",
     "-Xclangas -target-feature -Xclangas +all", "",
     "^f?mov ([wxhsd][0-9]+, [wxhsd][0-9]+|v[0-9]+\\.[0-9]+b, v[0-9]+\\.[0-9]+b|"
     "[zp][0-9]+\\.[bd], [zp][0-9]+\\.[bd])$",
     "^(ld|st|cas|swp)", "^$", false},
    {"x86_64", "x86_64", "qemu-x86_64", "max", "amd64", "", "",
     "^(mov[ql]|v?mov(ap[sd]|dqa(32|64)?)) %[a-z0-9]+, %[a-z0-9]+$", "^(push|pop[qlw])|\\(",
     "^lea|%st\\(", true},
    {0},
};

const RunnableMachine *machine_of_architecture(const char *architecture)
{
    for (const RunnableMachine *machine = MACHINES; machine->name; machine++)
        if (strcmp(machine->architecture, architecture) == 0)
            return machine;
    return NULL;
}

const RunnableMachine *machine_of_host(void)
{
    struct utsname host = {0};
    uname(&host);
    for (const RunnableMachine *machine = MACHINES; machine->name; machine++)
        if (strcmp(machine->name, host.machine) == 0)
            return machine;
    return NULL;
}

void classifier_open(Classifier *classifier, const RunnableMachine *machine, Arena *arena)
{
    if (regcomp(&classifier->move, machine->move, REG_EXTENDED | REG_NOSUB) ||
        regcomp(&classifier->memory, machine->memory, REG_EXTENDED | REG_NOSUB) ||
        regcomp(&classifier->not_memory, machine->not_memory, REG_EXTENDED | REG_NOSUB))
        longjmp(*arena->on_exhausted, 1);
}

static bool matches(const regex_t *pattern, const char *text)
{
    return regexec(pattern, text, 0, NULL, 0) == 0;
}

InstructionEffect classify(const Classifier *classifier, const char *instruction)
{
    if (text_starts_with(instruction, "nop"))
        return EFFECT_NOTHING;
    if (matches(&classifier->move, instruction))
        return EFFECT_MOVE;
    return matches(&classifier->memory, instruction) &&
                   !matches(&classifier->not_memory, instruction)
               ? EFFECT_MEMORY
               : EFFECT_OTHER;
}

void classifier_close(Classifier *classifier)
{
    regfree(&classifier->move);
    regfree(&classifier->memory);
    regfree(&classifier->not_memory);
}
