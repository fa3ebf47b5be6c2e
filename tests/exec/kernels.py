"""Makes a module of kernels runnable: adds a caller for each function, and a table of them.

Pointers get a buffer each, integers a count, and other arguments and the result a place in the
last buffer. If a function makes an indirect call, its last pointer is to a function instead.
programs/kernels_main.c fills the buffers and prints their digest.
"""

import re

BUFFERS = 8
BUFFER_BYTES = 4 << 14
DEFINITION = re.compile(r'^define (?!internal|private)(.*?) (@[\w.$]+)\((.*)\)[^#\n]*(#\d+)', re.M)
TYPE = re.compile(r'\b(?:void|ptr|i\d+|half|bfloat|float|double)\b'
                  r'|%struct\S+|target\(.*\)|\{.*\}|\[.*\]|<.*>')
ATTRIBUTE_WITH_ARGUMENTS = re.compile(r'\b(?!target)\w+\((?:[^()]|\([^()]*\))*\)')


def split_parameters(text):
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{<") - (character in ")]}>")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part for part in parts if part]


def type_of(text):
    return TYPE.search(ATTRIBUTE_WITH_ARGUMENTS.sub("", text)).group()


def caller(number, definition, count):
    head, name, parameters, attributes = definition.groups()
    last = (BUFFERS - 1) * BUFFER_BYTES
    lines, arguments, pointers = [], [], 0
    parameters = split_parameters(parameters)
    body = definition.string[definition.end():definition.string.index("\n}", definition.end())]
    indirect = re.search(r"call (.*) %\d+\(", body)
    for index, parameter in enumerate(parameters):
        kind = type_of(parameter)
        offset = pointers * BUFFER_BYTES if kind == "ptr" else last + 1024 * (index + 1)
        pointers += kind == "ptr"
        lines.append(f"%p{index} = getelementptr i8, ptr %buffers, i64 {offset}")
        if kind == "ptr" and indirect and "ptr" not in map(type_of, parameters[index + 1:]):
            value = "@fetch_float" if type_of(indirect[1]) == "float" else "@fetch_vector"
        elif kind == "ptr":
            value = f"%p{index}"
        elif re.fullmatch(r"i\d+", kind):
            value = "true" if kind == "i1" else count
        else:
            value = f"%v{index}"
            lines.append(f"{value} = load {kind}, ptr %p{index}, align 16")
        arguments.append(f"{parameter.rsplit(' %', 1)[0]} {value}")
    convention = " ".join(re.findall(r"\b(?:\w+_pcs|\w+_cc)\b", head))
    result = type_of(head)
    call = f"call {convention} {result} {name}({', '.join(arguments)})"
    if result in ("void", "ptr"):
        lines.append(call)
    else:
        lines += [f"%result = {call}", f"%place = getelementptr i8, ptr %buffers, i64 {last}",
                  f"store {result} %result, ptr %place, align 16"]
    # The caller needs the kernel's processor, but none of its promises about memory.
    group = re.search(rf"^attributes {attributes} = .*", definition.string, re.M).group()
    processor = " ".join(re.findall(r'"target-\w+"="[^"]*"|vscale_range\([^)]*\)', group))
    return "\n  ".join([f"define internal void @call.{number}(ptr %buffers) {processor} {{",
                        *lines, "ret void\n}"])


def add_callers(module, count, compared_buffers, only):
    """`only` is a regular expression for the names of the functions to call."""
    definitions = [found for found in DEFINITION.finditer(module) if re.search(only, found[2])]
    parts, entries = [module, "declare void @fetch_float()", "declare void @fetch_vector()"], []
    for number, definition in enumerate(definitions):
        name = definition[2][1:]
        parts.append(caller(number, definition, count))
        parts.append(f'@name.{number} = private constant [{len(name) + 1} x i8] c"{name}\\00"')
        entries.append(f"{{ptr, ptr}} {{ptr @name.{number}, ptr @call.{number}}}")
    entries.append("{ptr, ptr} zeroinitializer")
    parts.append(f"@kernels = constant [{len(entries)} x {{ptr, ptr}}] [{', '.join(entries)}]")
    parts.append(f"@compared_buffers = constant i32 {compared_buffers}")
    return "\n".join(parts) + "\n"
