"""A child process that compiles kernels to WebAssembly: `python to_wasm.py JOB RESULT`.

It needs the LLVM code before Numba has fitted it to this processor, and only the environment of a
new process can ask for that. LLVM's object file is a module that a browser loads without a linker.
"""

import gc
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba

from jb_env.kernels.private_api import callee_options, known_options
from jb_env.kernels.types import Kernel

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+bulk-memory,+simd128,+nontrapping-fptoint,+sign-ext"


def compile_module(function: Kernel, types: tuple[Any, ...], machine: Any) -> Any:
    """LLVM code that exports `run(table)`. The table has the arguments, in 8 bytes each."""
    options = callee_options() | known_options(_nrt=False)
    dispatcher = numba.njit(types, error_model="numpy", **options)(function)
    result = dispatcher.overloads[types]
    code = re.sub(r"(?m)^target (triple|datalayout) = .*", "", dispatcher.inspect_llvm(types))
    code = f'target triple = "{_TRIPLE}"\ntarget datalayout = "{machine.target_data}"\n{code}'
    # An address in this process is no constant, so that a use of it shows after optimizing.
    code = re.sub(r"(?m)^(@.?numba\.dynamic\S*) = .*", r"\1 = external global ptr", code)
    inner = result.fndesc.mangled_name
    # The first two are for the result and for an exception.
    kinds = [str(each.type) for each in llvm.parse_assembly(code).get_function(inner).arguments][2:]
    loads = "".join(
        f"%at{n} = getelementptr i64, ptr %table, i32 {n}\n%arg{n} = load {kind}, ptr %at{n}\n"
        for n, kind in enumerate(kinds)
    )
    arguments = "".join(f", {kind} %arg{n}" for n, kind in enumerate(kinds))
    module = llvm.parse_assembly(f"""{code}
        define i32 @run(ptr %table) "wasm-export-name"="run" {{
            %result = alloca i64
            %error = alloca ptr
            {loads}
            %status = call i32 @"{inner}"(ptr %result, ptr %error{arguments})
            ret i32 %status
        }}""")
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != "run" and not each.name.startswith("llvm."):
            each.linkage = "internal"
    return module


def main(job: Path, result: Path) -> None:
    gc.disable()  # The process is short, and Numba makes many objects.
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    # With its usual code model, llvmlite asks for an ELF file on Windows, which crashes LLVM.
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(
        features=_FEATURES, opt=2, codemodel="default"
    )
    function, types = pickle.loads(job.read_bytes())
    module = compile_module(function, types, machine)
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    if any(each.name.startswith("numba.dynamic") for each in module.global_variables):
        sys.exit("they read a global array of more than 1 MB, or call compiled C code")
    result.write_bytes(machine.emit_object(module))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
