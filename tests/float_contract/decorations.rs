//! Clause 1, as SPIR-V spells it.

use eggshade::{Effort, FloatMode};
use rspirv::spirv::{Decoration, ExecutionMode, FPFastMathMode, Op as Core};

use crate::support::binary::{Instruction, edited, module, read, split, written};
use crate::support::options;

const AS_WRITTEN: &str = "(div (div a b) c)";

/// The ids in `two_divisions.spvasm`.
const MAIN: u32 = 1;
const OUT: u32 = 2;
const RESULT: u32 = 3;
const FLOAT: u32 = 4;
const NO_FLAGS: u32 = 5;
const ALL_FLAGS: u32 = 6;

/// The optimized fixture, with one more execution mode or decoration.
fn optimized_with(added: Instruction) -> Vec<u8> {
    let input = edited(&module("two_divisions"), |all| {
        let after = if added.0 == Core::Decorate { Core::Decorate } else { Core::ExecutionMode };
        all.insert(all.iter().position(|(op, _)| *op == after).unwrap(), added);
    });
    written(&input, &options(FloatMode::Relaxed, Effort::Default))
}

fn result_with(op: Core, operands: &[u32]) -> String {
    read(&optimized_with((op, operands.into()))).stored("out")
}

#[test]
fn no_contraction_and_invariant_are_obeyed() {
    let result = |id, decoration| result_with(Core::Decorate, &[id, decoration as u32]);
    assert_eq!(result(RESULT, Decoration::NoContraction), AS_WRITTEN);
    assert_eq!(result(OUT, Decoration::Invariant), AS_WRITTEN);
    assert_ne!(result(OUT, Decoration::Restrict), AS_WRITTEN);
}

#[test]
fn float_controls_are_obeyed() {
    use ExecutionMode::*;
    let result = |mode| result_with(Core::ExecutionMode, &[MAIN, mode as u32, 32]);
    for mode in [DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTZ] {
        assert_eq!(result(mode), AS_WRITTEN, "{mode:?}");
    }
    assert_ne!(result(RoundingModeRTE), AS_WRITTEN);
}

#[test]
fn default_fast_math_flags_are_obeyed() {
    let mode = ExecutionMode::FPFastMathDefault as u32;
    assert_eq!(result_with(Core::ExecutionModeId, &[MAIN, mode, FLOAT, NO_FLAGS]), AS_WRITTEN);
    assert_ne!(result_with(Core::ExecutionModeId, &[MAIN, mode, FLOAT, ALL_FLAGS]), AS_WRITTEN);
}

#[test]
fn the_driver_is_told_the_same_of_the_result() {
    let flags = [Decoration::FPFastMathMode as u32, FPFastMathMode::NOT_NAN.bits()];
    for decoration in [&flags[..], &[Decoration::NoContraction as u32]] {
        let output = optimized_with((Core::Decorate, [&[RESULT], decoration].concat()));
        assert_eq!(read(&output).stored("out"), AS_WRITTEN);
        let all = split(&output);
        let result = all.iter().rfind(|(op, _)| *op == Core::FDiv).unwrap().1[1];
        assert!(
            all.contains(&(Core::Decorate, [&[result], decoration].concat())),
            "{decoration:?}"
        );
    }
}
