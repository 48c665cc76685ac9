//! Byte orders and text encodings are the input's own business.

use eggshade::Options;
use rspirv::spirv::Op as Core;

use crate::CASES;
use crate::support::binary::{edited, module, split, words, written};

fn swapped(module: &[u8]) -> Vec<u8> {
    words(module).into_iter().flat_map(u32::to_be_bytes).collect()
}

#[test]
fn a_big_endian_module_stays_big_endian() {
    for case in CASES.iter().filter(|case| case.options.rewrite_all) {
        let output = eggshade::optimize(&swapped(&case.input), &case.options).unwrap();
        assert!(output.bytes == swapped(&case.output.bytes), "{}", case.name);
    }
}

#[test]
fn text_that_is_not_utf8_keeps_its_bytes() {
    let latin1 = words(b"gr\xf6\xdfe \xa9\0");
    let plain = module("debug_lines");
    let named = split(&plain).iter().rfind(|i| i.0 == Core::ConvertSToF).map(|i| i.1[1]);
    let input = edited(&plain, |all| {
        let first = all.iter().position(|i| i.0 == Core::Name).unwrap();
        all.insert(first, (Core::Name, vec![named.unwrap()]));
        for (op, words) in all {
            match op {
                Core::Name => words.truncate(1),
                Core::Source => words.truncate(3),
                _ => continue,
            }
            words.extend(&latin1);
        }
    });
    let output = written(&input, &Options { rewrite_all: true, ..Options::default() });
    let all = split(&output);
    let texts: Vec<_> = all.iter().filter(|i| matches!(i.0, Core::Name | Core::Source)).collect();
    assert!(texts.iter().all(|i| i.1.ends_with(&latin1)));
    assert_eq!(texts[0].0, Core::Source);
    // This name has been through the IR, as its value has a new id.
    let renamed = all.iter().rfind(|i| i.0 == Core::ConvertSToF).unwrap().1[1];
    assert!(texts.iter().any(|i| i.0 == Core::Name && i.1[0] == renamed));
}
