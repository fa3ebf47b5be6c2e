#include "support/format.h"

#include "target/load.h"

static const char *toy_text(void)
{
    return code_block_of_file("docs/targets.md", "json", 0);
}

static const Target *target_of_text(const char *text)
{
    Diagnostic diagnostic;
    const Target *target = target_read(text, strlen(text), "t.json", test_arena(), &diagnostic);
    cr_assert(target != NULL, "%s", diagnostic.text);
    return target;
}

static RegId register_named(const Target *target, const char *name)
{
    RegId reg = target_find_register(target, name, strlen(name));
    cr_assert(reg != NO_REG, "no register %s", name);
    return reg;
}

static ClassId class_named(const Target *target, const char *name)
{
    ClassId cls = target_find_class(target, name, strlen(name));
    cr_assert(cls != NO_CLASS, "no class %s", name);
    return cls;
}

enum {
    V0 = 8 /* the toy's first vector lane */
};

Test(target, rules_give_aligned_strided_and_wrapping_tuples)
{
    const Target *toy = target_of_text(toy_text());
    const LaneId aligned[] = {V0 + 6, V0 + 7};
    const LaneId misaligned[] = {V0 + 1, V0 + 2};
    const LaneId strided[] = {V0 + 2, V0 + 6};
    const LaneId wrapping[] = {V0 + 7, V0, V0 + 1};
    cr_assert(class_register_on(toy, class_named(toy, "pair"), aligned) ==
              register_named(toy, "pair3"));
    cr_assert(class_register_on(toy, class_named(toy, "pair"), misaligned) == NO_REG);
    cr_assert(class_register_on(toy, class_named(toy, "strided"), strided) ==
              register_named(toy, "v2_v6"));
    cr_assert(class_register_on(toy, class_named(toy, "triple"), wrapping) ==
              register_named(toy, "v7_v0_v1"));
}

Test(target, a_wrapping_class_has_its_consecutive_shape_first)
{
    const Target *toy =
        target_of_text(text_with(toy_text(), "v0_v1_v2..v7_v0_v1", "v7_v0_v1..v0_v1_v2"));
    const RegisterClass *triple = &toy->classes[class_named(toy, "triple")];
    cr_assert(eq(u16, triple->shape_count, 3));
    cr_assert(triple->shapes[0].consecutive);
    cr_assert(eq(u16, triple->shapes[0].member_count, 6));
}

Test(target, an_edit_gets_the_narrowest_register_that_is_wide_enough)
{
    const Target *toy = target_of_text(toy_text());
    cr_assert(eq(u16, target_register_at(toy, V0 + 3, 1, 4), register_named(toy, "d3")));
    cr_assert(eq(u16, target_register_at(toy, V0 + 3, 1, 9), register_named(toy, "v3")));
    cr_assert(eq(u16, target_register_at(toy, V0 + 3, 1, 17), NO_REG));
    cr_assert(eq(u16, target_register_at(toy, V0 + 3, 2, 8), NO_REG));
    cr_assert(eq(u16, target_register_at(toy, V0 + 6, 3, 8), NO_REG));
    cr_assert(strcmp(target_lane_name(toy, V0 + 3), "v3") == 0);
}

Test(target, a_call_may_keep_only_the_low_part_of_a_lane)
{
    const uint8_t *keeps = target_of_text(toy_text())->clobbers[0].keeps;
    cr_assert(eq(u8, keeps[5], 0));
    cr_assert(eq(u8, keeps[6], KEEPS_ALL));
    cr_assert(eq(u8, keeps[V0 + 7], 8));
}

Test(target, the_writer_finds_the_rules_again)
{
    const Target *toy = target_of_text(toy_text());
    const char *written = text_of_target(toy);
    cr_assert(targets_equal(toy, target_of_text(written)));
    cr_assert(strstr(written, "\"v{0}_v{1}_v{2}\", \"count\": 8, \"wrap\": 8") != NULL, "%s",
              written);
    cr_assert(strstr(written, "\"v{0}_v{4}\", \"count\": 4") != NULL, "%s", written);
}

Test(target, built_in_targets_read_back_equal)
{
    uint32_t count = 0;
    for (; target_builtin_name(count); count++) {
        const char *name = target_builtin_name(count);
        const Target *target = target_of_text(target_builtin_text(name));
        cr_assert(strcmp(target->name, name) == 0);
        cr_assert(targets_equal(target, target_of_text(text_of_target(target))), "%s", name);
    }
    cr_assert(ge(u32, count, 6));
}

Test(target, a_faulty_description_is_refused_with_its_place_and_cause)
{
    const char *cases[][3] = {
        {"\"ralab_target\": 1", "\"ralab_target\": 2",
         "t.json:2:19: error: this ralab reads version 1"},
        {"\"toy\",", "\"toy\"", "t.json:4:9: error: a target description must be JSON"},
        {"spill_scale", "spil_scale", "6:47: error: a file has no key \"spil_scale\""},
        {"\"spill_scale\": 2", "\"spill_scale\": -2",
         "6:48: error: \"spill_scale\" must be from 0"},
        {"\"r1..r7\", \"r0\"", "\"r1..r7\"", "5:42: error: this order covers 7 lanes"},
        {"\"r1..r7\", \"r0\"", "\"r1..r7\", \"r1\"", "5:5: error: the order of file 'gpr'"},
        {"\"r{0}\"", "\"r.{0}\"", "9:14: error: 'r.{0}' gives no name"},
        {"\"file\": \"gpr\"", "\"file\": \"grp\"", "9:42: error: no file is named 'grp'"},
        {", \"wrap\": 8", "", "14:5: error: 'v6_v7_v8' needs lane 8"},
        {"\"stride\": 4", "\"stride\": 0", "13:5: error: register 'v0_v4' has a lane twice"},
        {"\"r0..r7\"", "\"r0..r8\"", "17:33: error: no rule in \"registers\" gives the name 'r8'"},
        {"\"r0..r7\"", "\"r0..r7/2\"", "17:33: error: write a range as"},
        {"\"r0..r7\"", "\"r0..d0\"", "17:5: error: 'r0' and 'd0' cannot both be in class 'gpr'"},
        {"\"name\": \"double\"", "\"name\": \"gpr\"", "no class is named 'double'"},
        {"\"count\": 2", "\"count\": 3", "20:5: error: subregister 'sub2' ends past the 2 lanes"},
        {"\"sub{0}\"", "\"sub\"", "two subregisters named 'sub'"},
        {"\"d{0}\", \"count\": 8", "\"d{0}\", \"count\": 65000", "at most 65000 registers"},
        {"\"lanes\": 8, \"spill", "\"lanes\": 9, \"spill",
         "6:5: error: lane 8 of file 'vec' needs"},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        const char *text = text_with(toy_text(), cases[c][0], cases[c][1]);
        Diagnostic diagnostic = {"accepted"};
        cr_expect(target_read(text, strlen(text), "t.json", test_arena(), &diagnostic) == NULL);
        cr_expect(strstr(diagnostic.text, cases[c][2]) != NULL, "got '%s', expected '%s'",
                  diagnostic.text, cases[c][2]);
    }
}
