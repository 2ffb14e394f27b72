//! What the unknowns of a model are computed from.

use super::bits::{Term, Terms};
use super::model::{Label, Model, ObjectId, Origin, Root, Shape, Value};
use std::collections::BTreeMap;

pub struct Dependence<'a> {
    pub model: &'a Model,
    pub terms: &'a Terms,
}

impl<'a> Dependence<'a> {
    /// Whether these are unknown, and no parameter has a say in them: they come from calls without
    /// arguments, from statics, or from the build.
    pub fn is_beyond_inputs(&self, variables: &[Term]) -> bool {
        let roots = self.roots(variables, |_| true);
        let is_beyond = |root: &&Root| match root {
            Root::Computed { label: Label::Source(_), .. } => true,
            // With no causes on record, such as how often a loop has run, anything may have a say.
            Root::Computed { label: Label::Hidden, from } => !from.is_empty(),
            _ => false,
        };
        !roots.is_empty() && roots.values().all(is_beyond)
    }

    /// The nearest things with a name behind `variable`, unless some parameter is behind it.
    pub fn sources_but_inputs(&self, variable: Term) -> Vec<ObjectId> {
        let is_hidden = |root: &Root| matches!(root, Root::Computed { label: Label::Hidden, .. });
        if self.roots(&[variable], |_| true).values().any(|root| matches!(root, Root::Input(_))) {
            return Vec::new();
        }
        let nearest = self.roots(&[variable], is_hidden).into_iter();
        nearest.filter(|(_, root)| !is_hidden(root)).map(|(id, _)| id).collect()
    }

    /// The roots of `variables`, and in turn those of the causes of each root that `opens`.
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
                Origin::Root(root @ Root::Computed { from, .. }) if opens(root) => from.clone(),
                Origin::Part(whole, _) => {
                    pending.push(*whole);
                    Vec::new()
                }
                Origin::Either(test, then, otherwise) => {
                    vec![Value::boolean(*test), *then, *otherwise]
                }
                Origin::Updated(base) => vec![*base],
                Origin::Deferred(_, left, right) => vec![*left, *right],
                _ => Vec::new(),
            };
            if matches!(object.origin, Origin::Built | Origin::Updated(_)) {
                causes.extend(object.parts.values());
            }
            for cause in causes {
                match cause.shape {
                    Shape::Object(id) => pending.push(id),
                    Shape::Scalar(term, _) => {
                        pending.extend(self.owners(&self.terms.variables([term])))
                    }
                }
            }
        }
        let root = |(id, origin): (ObjectId, &'a Origin)| match origin {
            Origin::Root(root) => Some((id, root)),
            _ => None,
        };
        met.into_iter().filter_map(root).collect()
    }

    fn owners(&self, variables: &[Term]) -> Vec<ObjectId> {
        variables.iter().filter_map(|&one| Some(self.model.objects.owner(one)?.0)).collect()
    }
}
