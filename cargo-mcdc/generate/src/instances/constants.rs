//! Adds the instances of a function in which the stand-in has other associated constants.

use super::plan::{InstancePlan, PlannedInstance};
use super::query::TypeQuery;
use crate::stand_in::StandIns;
use crate::types::Ty;
use std::collections::{BTreeMap, BTreeSet};

/// No more are added, since each costs build time.
const MAX_ADDED: usize = 400;

impl<'a> InstancePlan<'a, '_> {
    pub fn vary_constants(
        &mut self,
        stand_ins: &mut StandIns,
        may_ask: &dyn Fn(&TypeQuery) -> bool,
    ) {
        let (bounds, program) = (self.bounds, self.bounds.program);
        // A constructor need not have the bounds of the methods that are called on its result.
        let mut by_argument = BTreeMap::<_, BTreeSet<String>>::new();
        let played = self.requests.iter().flat_map(|request| {
            let names = request.bindings.iter().filter(|(_, ty)| ty.is_stand_in());
            names.map(move |(name, _)| (request, name))
        });
        let played = Vec::from_iter(played.map(|(request, name)| {
            let (traits, argument) = (self.traits_of(request, name), self.argument(request, name));
            argument.inspect(|it| by_argument.entry(*it).or_default().extend(traits.clone()));
            (request, name, traits, argument)
        }));
        let (mut wrappers, mut added) = (BTreeMap::new(), Vec::new());
        for (request, name, own, argument) in played {
            let traits = argument.and_then(|it| by_argument.get(&it).cloned()).unwrap_or(own);
            let wrappers = wrappers
                .entry(traits)
                .or_insert_with_key(|traits| stand_ins.with_other_constants(program, traits));
            for (rank, wrapper) in wrappers.iter().enumerate() {
                let PlannedInstance { declaration, bindings, needs, .. } = request;
                let (mut bindings, needs) = (bindings.clone(), needs.clone());
                bindings.insert(name.clone(), wrapper.clone());
                let query = TypeQuery::about(&program.krate, declaration, &|ty| {
                    bounds.resolve(ty, &bindings)
                });
                let instance =
                    |query| (rank, PlannedInstance { declaration, bindings, needs, query });
                added.extend(query.filter(may_ask).map(instance));
            }
        }
        added.sort_by_key(|(rank, _)| *rank);
        self.requests.extend(added.into_iter().take(MAX_ADDED).map(|(_, instance)| instance));
    }

    /// The paths of the traits that the stand-in needs to be the parameter `name`.
    fn traits_of(&self, request: &PlannedInstance<'a>, name: &str) -> BTreeSet<String> {
        let traits = request.declaration.generics.bounds_on(name);
        let traits = traits.map(|by| self.bounds.resolve(by, &request.bindings));
        let needs = traits.filter_map(|by| self.bounds.implements(&Ty::stand_in(), &by));
        needs.flatten().map(|it| it.path().into()).collect()
    }

    /// The generic type that has the parameter `name` as an argument, and its position there.
    fn argument(&self, request: &PlannedInstance<'a>, name: &str) -> Option<(&'a str, usize)> {
        let (subject, parameter) = (self.subject(request.declaration)?, Ty::Parameter(name.into()));
        Some((subject.path(), subject.parts().iter().position(|it| *it == parameter)?))
    }
}
