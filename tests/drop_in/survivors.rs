//! What hosts, drivers and debuggers find in a module is still there.

use std::collections::BTreeSet;

use eggshade::ir::spirv::debug;
use rspirv::spirv::Op as Core;

use crate::CASES;
use crate::support::binary::{Instruction, split, words};

/// The instructions before the first function, and those from there on.
fn halves(module: &[u8]) -> (Vec<Instruction>, Vec<Instruction>) {
    let mut preamble = split(module);
    let bodies = preamble.split_off(preamble.iter().position(|i| i.0 == Core::Function).unwrap());
    (preamble, bodies)
}

/// Calls `check` with what `pick` finds in the input and in the output. Some input must have any.
fn for_each<T: Ord>(
    pick: impl Fn(&[u8]) -> Vec<T>,
    check: impl Fn(&str, BTreeSet<T>, BTreeSet<T>),
) {
    let mut found = 0;
    for case in CASES.iter().filter(|case| case.output.bytes != case.input) {
        let [before, after] = [&case.input, &case.output.bytes].map(|module| pick(module));
        found += before.len();
        check(&case.name, before.into_iter().collect(), after.into_iter().collect());
    }
    assert!(found > 0, "no rewritten module has any");
}

fn with_op(module: &[u8], op: Core) -> Vec<Vec<u32>> {
    split(module).into_iter().filter(|i| i.0 == op).map(|i| i.1).collect()
}

#[test]
fn the_version_and_all_that_the_host_asks_for_are_equal() {
    use Core::*;
    let header = |module: &[u8]| vec![words(module)[..3].to_vec()];
    for_each(header, |name, before, after| assert_eq!(before, after, "{name}"));
    for op in [
        Capability,
        Extension,
        MemoryModel,
        EntryPoint,
        ExecutionMode,
        ExecutionModeId,
        SpecConstant,
        SpecConstantTrue,
        SpecConstantOp,
        SpecConstantComposite,
        Source,
        SourceExtension,
        String,
        MemberName,
        MemberDecorate,
    ] {
        for_each(|module| with_op(module, op), |name, a, b| assert_eq!(a, b, "{name}: {op:?}"));
    }
}

#[test]
fn every_declaration_keeps_its_words_name_and_decorations() {
    let declarations = |module: &[u8]| {
        let (preamble, _) = halves(module);
        let id = |(op, words): &Instruction| match op {
            _ if op.is_type() => Some(words[0]),
            _ if op.is_constant() || *op == Core::Variable => Some(words[1]),
            _ => None,
        };
        let declared: BTreeSet<u32> = preamble.iter().filter_map(id).collect();
        let stays = |(op, words): &Instruction| match op {
            Core::GroupDecorate => false,
            _ if *op == Core::Name || op.is_annotation() => declared.contains(&words[0]),
            _ => true,
        };
        preamble.into_iter().filter(stays).collect()
    };
    for_each(declarations, |name, before, after| {
        assert_eq!(before.difference(&after).next(), None, "{name}");
        let added =
            after.difference(&before).find(|i| i.0 == Core::Variable || i.0.is_annotation());
        assert_eq!(added, None, "{name}");
    });
}

#[test]
fn loop_and_selection_controls_stay_as_written() {
    for (op, labels) in [(Core::LoopMerge, 2), (Core::SelectionMerge, 1)] {
        let hints = |module: &[u8]| {
            let controls = with_op(module, op).into_iter().map(|words| words[labels..].to_vec());
            controls.filter(|control| control != &[0]).collect()
        };
        for_each(hints, |name, before, after| assert_eq!(before, after, "{name}"));
    }
}

/// The operands of the debug instructions with this number, inside functions.
fn markers(module: &[u8], number: u32) -> Vec<Vec<u32>> {
    let set = eggshade::front::spirv::read(module).unwrap().1.debug_set.map(|set| set.0);
    let is_marker = |(op, words): &Instruction| {
        *op == Core::ExtInst && Some(words[2]) == set && words[3] == number
    };
    halves(module).1.into_iter().filter(is_marker).map(|i| i.1[4..].to_vec()).collect()
}

#[test]
fn lines_and_scopes_come_from_the_input() {
    // Lines that only load and store local variables have no instruction left.
    let check = |name: &str, before: BTreeSet<u32>, after: BTreeSet<u32>| {
        assert!(
            after.is_subset(&before) && 2 * after.len() >= before.len(),
            "{name}: {before:?} {after:?}"
        );
    };
    let field = |all: Vec<Vec<u32>>, index: usize| all.iter().map(|words| words[index]).collect();
    for_each(|module| field(with_op(module, Core::Line), 1), check);
    for_each(|module| field(markers(module, debug::LINE), 1), check);
    for_each(|module| field(markers(module, debug::SCOPE), 0), check);
}

#[test]
fn a_debugger_is_still_told_of_every_local_variable() {
    let variables = |module: &[u8]| {
        let all = [debug::DECLARE, debug::VALUE].map(|number| markers(module, number)).concat();
        all.iter().map(|words| words[0]).collect()
    };
    for_each(variables, |name, before, after| assert_eq!(before, after, "{name}"));
}
