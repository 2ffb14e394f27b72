//! Data dependence: traces an unknown value back to the parameters and calls that it comes from.

use super::bits::{Term, Terms};
use super::model::{FunctionModel, ObjectId, ObjectOrigin, Root, SymValue, ValueLabel, ValueShape};
use std::collections::BTreeMap;

pub struct Dependence<'a> {
    pub model: &'a FunctionModel,
    pub terms: &'a Terms,
}

impl<'a> Dependence<'a> {
    /// Whether no parameter influences these variables, because they come from calls without
    /// arguments, from statics, or from the build.
    pub fn is_independent_of_inputs(&self, variables: &[Term]) -> bool {
        let roots = self.roots(variables, |_| true);
        let is_independent = |root: &&Root| match root {
            Root::Computed { label: ValueLabel::Source(_), .. } => true,
            // With no recorded causes, as for a loop's iteration count, anything may influence it.
            Root::Computed { label: ValueLabel::Hidden, from } => !from.is_empty(),
            _ => false,
        };
        !roots.is_empty() && roots.values().all(is_independent)
    }

    /// The nearest named values that `variable` depends on. Empty if it depends on a parameter.
    pub fn named_sources(&self, variable: Term) -> Vec<ObjectId> {
        let is_hidden = |root: &Root| {
            use ValueLabel::{Hidden, IsLaterIteration, PassesLoop};
            matches!(root, Root::Computed { label: Hidden | IsLaterIteration | PassesLoop, .. })
        };
        if self.roots(&[variable], |_| true).values().any(|root| matches!(root, Root::Input(_))) {
            return Vec::new();
        }
        let nearest = self.roots(&[variable], is_hidden).into_iter();
        nearest.filter(|(_, root)| !is_hidden(root)).map(|(id, _)| id).collect()
    }

    /// The roots of `variables`. Where `opens` accepts a root, the roots of its causes are
    /// included.
    fn roots(
        &self,
        variables: &[Term],
        opens: impl Fn(&Root) -> bool,
    ) -> BTreeMap<ObjectId, &'a Root> {
        let (mut pending, mut met) = (self.owners(variables), BTreeMap::new());
        while let Some(id) = pending.pop() {
            let object = self.model.objects.get(id);
            if met.insert(id, &object.origin).is_some() {
                continue;
            }
            let mut causes = match &object.origin {
                ObjectOrigin::Root(root @ Root::Computed { from, .. }) if opens(root) => {
                    from.clone()
                }
                ObjectOrigin::Part(whole, _) => {
                    pending.push(*whole);
                    Vec::new()
                }
                ObjectOrigin::Merged(test, then, otherwise) => {
                    vec![SymValue::boolean(*test), *then, *otherwise]
                }
                ObjectOrigin::Updated(base) => vec![*base],
                ObjectOrigin::Deferred(_, left, right) => vec![*left, *right],
                _ => Vec::new(),
            };
            if matches!(object.origin, ObjectOrigin::Built | ObjectOrigin::Updated(_)) {
                causes.extend(object.parts.all().iter().map(|(_, part)| part));
            }
            for cause in causes {
                match cause.shape {
                    ValueShape::Object(id) => pending.push(id),
                    ValueShape::Scalar(term, _) => {
                        pending.extend(self.owners(&self.terms.variables([term])))
                    }
                }
            }
        }
        let root = |(id, origin): (ObjectId, &'a ObjectOrigin)| match origin {
            ObjectOrigin::Root(root) => Some((id, root)),
            _ => None,
        };
        met.into_iter().filter_map(root).collect()
    }

    fn owners(&self, variables: &[Term]) -> Vec<ObjectId> {
        variables.iter().filter_map(|&one| Some(self.model.objects.owner(one)?.0)).collect()
    }
}
