/* What ralab uses of version 1 of qemu's interface for plugins. Debian ships no header for it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t QemuId;
typedef struct qemu_plugin_tb QemuBlock;
typedef struct qemu_plugin_insn QemuInstruction;
typedef void QemuExecuted(unsigned thread, void *data);

enum {
    QEMU_INTERFACE_VERSION = 1,
    QEMU_INLINE_ADD = 0,
    QEMU_READS_NO_REGISTERS = 0
};

void qemu_plugin_register_vcpu_init_cb(QemuId id, void (*started)(QemuId, unsigned thread));
void qemu_plugin_register_vcpu_tb_trans_cb(QemuId id, void (*translated)(QemuId, QemuBlock *));
void qemu_plugin_register_atexit_cb(QemuId id, void (*ended)(QemuId, void *), void *data);
void qemu_plugin_register_vcpu_tb_exec_inline(QemuBlock *block, int operation, void *counter,
                                              uint64_t step);
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock *block, QemuExecuted *executed, int flags,
                                          void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction *instruction, QemuExecuted *executed,
                                            int flags, void *data);
size_t qemu_plugin_tb_n_insns(const QemuBlock *block);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction *instruction);

/* The plugin defines these. */
__attribute__((visibility("default"))) extern const int qemu_plugin_version;
__attribute__((visibility("default"))) int qemu_plugin_install(QemuId id, const void *about,
                                                               int count, char **arguments);
