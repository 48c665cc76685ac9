//! The time of each phase, over `corpus/spirv` or the folder in `EGGSHADE_CORPUS`.

use std::hint::black_box;
use std::path::PathBuf;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use eggshade::egraph::{self, Budget, Matcher, Scope, Setting};
use eggshade::ir::cfg::Cfg;
use eggshade::ir::spirv::Source;
use eggshade::ir::{Function, Module, pass};
use eggshade::verify::{self, Subject, Thoroughness};
use eggshade::{Effort, FloatMode, Options, Target, emit, front, rules};

/// A module, and its first entry point as the search takes it.
struct Shader {
    bytes: Vec<u8>,
    module: Module,
    source: Source,
    prepared: Function,
    cfg: Cfg,
}

impl Shader {
    fn setting<'a>(&'a self, matcher: &'a Matcher) -> Setting<'a> {
        let (stage, model) = (self.module.entries[0].stage, Target::default().cost_model());
        Setting { cfg: &self.cfg, stage, float: FloatMode::Relaxed, matcher, model }
    }
}

fn corpus() -> Vec<Shader> {
    let folder =
        std::env::var_os("EGGSHADE_CORPUS").map_or_else(|| "corpus/spirv".into(), PathBuf::from);
    let load = |file: walkdir::DirEntry| {
        let bytes = std::fs::read(file.path()).ok()?;
        let (mut module, source) = front::spirv::read(&bytes).ok()?;
        let entry = module.entries[0].clone();
        let (prepared, cfg) = pass::prepare(&mut module, &entry).ok()?;
        Some(Shader { bytes, module, source, prepared, cfg })
    };
    let shaders: Vec<Shader> = walkdir::WalkDir::new(&folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter_map(load)
        .collect();
    assert!(!shaders.is_empty(), "no SPIR-V in {}", folder.display());
    shaders
}

fn phases(criterion: &mut Criterion) {
    let (shaders, matcher) = (corpus(), Matcher::new(rules::built_in()));
    let mut group = criterion.benchmark_group("phases");
    group.sample_size(10).throughput(Throughput::Elements(shaders.len() as u64));
    // Each phase gets its own copy of the module, made outside the timing.
    let mut phase = |name: &str, run: &dyn Fn(&Shader, &mut Module)| {
        let copies = || shaders.iter().map(|shader| shader.module.clone()).collect::<Vec<_>>();
        let all = |modules: &mut Vec<Module>| {
            shaders.iter().zip(modules).for_each(|(shader, module)| run(shader, module))
        };
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(copies, all, BatchSize::PerIteration)
        });
    };
    phase("read", &|shader, _| drop(black_box(front::spirv::read(&shader.bytes))));
    phase("prepare", &|shader, module| {
        drop(black_box(pass::prepare(module, &shader.module.entries[0])))
    });
    phase("estimate", &|shader, module| {
        black_box(egraph::estimate(
            module,
            &shader.prepared,
            shader.setting(&matcher),
            Scope::Rest,
        ));
    });
    phase("search", &|shader, module| {
        black_box(egraph::search(
            module,
            &shader.prepared,
            shader.setting(&matcher),
            Scope::Rest,
            Budget::USUAL,
        ));
    });
    phase("write", &|shader, module| {
        let rewritten = [(module.entries[0].function, shader.prepared.clone())];
        black_box(emit::spirv::write(module, &shader.source, &rewritten));
    });
    phase("check", &|shader, module| {
        let (entry, inlined) = (&module.entries[0], &shader.prepared);
        let after =
            Subject { module, stage: entry.stage, written: inlined, inlined, cfg: &shader.cfg };
        let before = Subject { written: &module.functions[entry.function.index()], ..after };
        black_box(verify::compare(before, after, FloatMode::Relaxed, Thoroughness::QUICK));
    });
    for (name, effort) in [
        ("optimize/fast", Effort::Fast),
        ("optimize/default", Effort::Default),
        ("optimize/max", Effort::Max),
    ] {
        phase(name, &|shader, _| {
            drop(black_box(eggshade::optimize(
                &shader.bytes,
                &Options { effort, ..Options::default() },
            )))
        });
    }
    group.finish();
}

criterion_group!(benches, phases);
criterion_main!(benches);
