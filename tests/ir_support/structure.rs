//! SPIR-V's rules for structured control flow, which are stricter than `ir::validate`.

use eggshade::ir::cfg::Cfg;
use eggshade::ir::{BlockId, ExitKind, Function, Structure};

/// The first rule that a function breaks, if any.
pub fn check(function: &Function) -> Result<(), String> {
    let cfg = Cfg::new(function);
    // The constructs around the block, the innermost first.
    let mut open: Vec<(BlockId, &Structure)> = Vec::new();
    for &id in &cfg.order {
        let (block, rank) = (&function[id], cfg.rank(id));
        let broken = |rule: &str| Err(format!("b{rank} {rule}"));
        open.retain(|(_, structure)| structure.merge != id);
        if let Some(structure) = &block.structure {
            if open.iter().any(|(_, outer)| outer.merge == structure.merge) {
                return broken("shares its merge block");
            }
            let goes_back =
                |from: &&BlockId| function[**from].exit.edges.iter().any(|e| e.to == id);
            let back_edges = cfg.order[rank as usize..].iter().filter(goes_back).count();
            if back_edges != usize::from(structure.continuing.is_some()) {
                return broken("has the wrong number of back edges");
            }
            open.insert(0, (id, structure));
        }
        let is_switch = |header: BlockId| matches!(function[header].exit.kind, ExitKind::Switch(_));
        let around_loop = open.iter().find(|(_, structure)| structure.continuing.is_some());
        let breakable = open.iter().find(|(id, s)| s.continuing.is_some() || is_switch(*id));
        let merges = [open.first(), breakable, around_loop].map(|c| c.map(|(_, s)| s.merge));
        let rounds = around_loop.map_or([None; 2], |&(header, s)| [Some(header), s.continuing]);
        let targets = block.exit.edges.iter().map(|edge| edge.to);
        let inner: Vec<BlockId> = targets
            .filter(|&to| !merges.contains(&Some(to)) && !rounds.contains(&Some(to)))
            .collect();
        let is_inside = |&to: &BlockId| {
            open.first().is_none_or(|&(header, structure)| {
                cfg.dominates(header, to) && cfg.rank(to) < cfg.rank(structure.merge)
            })
        };
        if !inner.iter().all(is_inside) {
            return broken("leaves a construct by no structured exit");
        }
        if block.structure.as_ref().is_none_or(|s| s.continuing.is_some()) && inner.len() > 1 {
            return broken("branches without opening a selection");
        }
        let mut latches = open.iter().filter_map(|(_, structure)| structure.continuing);
        if block.exit.edges.is_empty() && latches.any(|latch| cfg.rank(latch) <= rank) {
            return broken("is a dead end in a continue construct");
        }
    }
    Ok(())
}
