"""Each way to install gives a ralab that does its job away from the checkout."""

import os

from harness import BUILD, HAS_LLVM, LLC, CommandTest, llvm_tool, needs
from samples import RISCV_IR

CONSUMER = """cmake_minimum_required(VERSION 3.25)
project(consumer C)
find_package(ralab 0.1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer ralab::ralab)
"""

PROGRAM = """#include <ralab/ralab.h>
void (*volatile entry)(void);
int main(void) { entry = (void (*)(void))ralab_module_load; return !entry; }
"""


class Installed(CommandTest):
    def assert_works(self, prefix):
        ralab = prefix / "bin/ralab"
        report = self.parse_report(
            self.run_program(ralab, "compare", "corpus", "-a", "greedy", "--json", "-").stdout)
        self.assertGreaterEqual(len(report["results"]), 100)
        self.assertRegex(report["results"][0]["file"], "^corpus/")
        self.run_program(ralab, "repro", "movprfx")
        if HAS_LLVM:
            self.write("a.ll", RISCV_IR)
            llc = self.write_script("llc", f'echo "$@" >>arguments; exec {LLC} "$@"')
            self.run_program(ralab, "compare", "a.ll", "--llc", llc)
            self.assertIn(f"-load={prefix}/", (self.folder / "arguments").read_text())
            self.assertTrue(list(prefix.glob("lib*/**/ralab/ralab-qemu.so")))
        for path in ("share/man/man1/ralab.1.gz", "share/bash-completion/completions/ralab",
                     "share/doc/ralab/docs/report.schema.json"):
            self.assertGreater((prefix / path).stat().st_size, 1000)

    def install(self):
        """The tree is moved afterwards, so that no absolute path can help."""
        self.run_program("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "prefix")

    def test_cmake_install(self):
        self.assert_works(self.install())

    def test_programs_build_with_cmake_and_with_pkg_config(self):
        prefix = self.install()
        self.write("CMakeLists.txt", CONSUMER)
        self.write("consumer.c", PROGRAM)
        self.run_program("cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.run_program("cmake", "--build", "out")
        self.run_program("out/consumer")
        folder = next(prefix.rglob("pkgconfig"))
        self.run_program("bash", "-ec", "cc consumer.c $(pkg-config --cflags --libs ralab);./a.out",
                         env={**os.environ, "PKG_CONFIG_PATH": folder,
                              "LD_LIBRARY_PATH": folder.parent})

    @needs("dpkg-deb", "dpkg-shlibdeps", "file")
    def test_debian_package(self):
        self.run_program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        package, = self.folder.glob("ralab_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends").stdout
        for name in ["libglpk", "libjansson"] + [llvm_tool("llvm")] * HAS_LLVM:
            self.assertIn(name, depends)
        self.run_program("dpkg-deb", "--extract", package, "root")
        self.assert_works(self.folder / "root/usr")
