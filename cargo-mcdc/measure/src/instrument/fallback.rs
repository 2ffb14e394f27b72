//! Finds the probes to leave out when a crate compiles without them but not with them.

use super::compile::Compiled;
use super::wrapper::Product;
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::{BTreeMap, BTreeSet};
use std::iter;

/// How many checks may go into clearing suspects who are innocent.
const MAX_RETRIALS: usize = 24;

/// The compiler's complaint about each thing that is left without probes, by id.
pub type Refused = BTreeMap<u64, String>;

/// Widens the circle round each error until the crate checks, then narrows it again.
pub fn find_culprits(product: &mut Product, mut failed: Compiled) -> Result<Refused> {
    let mut refused = Refused::new();
    loop {
        let accused: Refused = failed
            .errors()
            .iter()
            .flat_map(|error| accuse(product, &failed, error, &refused))
            .collect();
        drop(failed);
        if accused.is_empty() {
            return Ok(refused);
        }
        refused.extend(accused);
        failed = product.check(refused.clone())?;
        if failed.succeeded {
            break;
        }
    }
    drop(failed);

    // Taps go unreported, so clearing the innocent among them is not worth a check.
    let mut groups: Vec<Vec<u64>> = halves(&Vec::from_iter(refused.keys().copied()));
    for _ in 0..if product.is_for_search() { 0 } else { MAX_RETRIALS } {
        let Some(group) = groups.pop() else { break };
        let mut fewer = refused.clone();
        fewer.retain(|id, _| !group.contains(id));
        match product.check(fewer.clone())?.succeeded {
            true => refused = fewer,
            false => groups.extend(halves(&group)),
        }
    }
    Ok(refused)
}

fn halves(group: &[u64]) -> Vec<Vec<u64>> {
    let parts = group.chunks(group.len().div_ceil(2).max(1)).filter(|_| group.len() > 1);
    parts.map(<[u64]>::to_vec).collect()
}

/// The narrowest circle round an error that holds anything not yet refused.
fn accuse(product: &Product, failed: &Compiled, error: &Diagnostic, refused: &Refused) -> Refused {
    let mut circles: [BTreeSet<u64>; 3] = Default::default();
    let spans = error.spans.iter().chain(error.children.iter().flat_map(|child| &child.spans));
    let with_callers = |span| {
        iter::successors(Some(span), |span: &&DiagnosticSpan| {
            span.expansion.as_ref().map(|call| &call.span)
        })
    };
    for span in spans.flat_map(with_callers) {
        let Some(file) = failed.mirror.original(&failed.directory, span.file_name.as_ref()) else {
            continue;
        };
        let found =
            product.instrumenter.suspects(&file, span.byte_start as usize..span.byte_end as usize);
        circles.iter_mut().zip(found).for_each(|(circle, found)| circle.extend(found));
    }
    let unrefused = |circle: BTreeSet<u64>| -> Refused {
        circle
            .into_iter()
            .filter(|id| !refused.contains_key(id))
            .map(|id| (id, error.message.clone()))
            .collect()
    };
    circles.into_iter().map(unrefused).find(|circle| !circle.is_empty()).unwrap_or_default()
}
