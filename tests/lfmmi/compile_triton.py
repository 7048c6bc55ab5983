"""Compile each kernel for the GPUs named, as in `80 90`, with the arguments that the loss passes.

The loss runs on tensors that have no values, so any attempt to read one on the host fails too.
"""

import sys

import torch
import triton
from synthetic import random_problem
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import JITFunction, mangle_type

from chainlab import ChainLoss
from chainlab.lfmmi import loss
from chainlab.lfmmi.gpu.backend import TritonBackend


def compile_instead_of_running(kernel, *arguments, grid, warmup, **options):
    signature = {
        parameter.name: parameter.annotation_type or mangle_type(argument)
        for parameter, argument in zip(kernel.params, arguments, strict=True)
    }
    for capability in map(int, sys.argv[1:]):
        target = GPUTarget("cuda", capability, 32)
        compiled = triton.compile(ASTSource(kernel, signature), target, options)
        print(kernel.__name__, capability, compiled.asm["cubin"][1:4].decode())


JITFunction.run = compile_instead_of_running
loss.create_backend = lambda _, graph, leak: TritonBackend(graph, leak)
problem = random_problem(0)
output, xent_output = torch.empty(2, *problem.output.shape, device="meta", requires_grad=True)
criterion = ChainLoss(problem.graph, l2_regularize=0.1)
criterion(output, problem.supervision, xent_output).loss.backward()
