//! Types with generic parameters in them, and what binds those.

use super::Ty;
use std::collections::BTreeMap;

/// By the name of each parameter.
pub type Bindings = BTreeMap<String, Ty>;

impl Ty {
    /// Parameters that are not bound stay.
    pub fn with(&self, bindings: &Bindings) -> Self {
        match self {
            Self::Parameter(name) => bindings.get(name).unwrap_or(self).clone(),
            other => other.map(&mut |part| part.with(bindings)),
        }
    }

    pub fn is_generic(&self) -> bool {
        self.walk().iter().any(|part| matches!(part, Self::Parameter(_)))
    }

    /// Whether both name one item. Another crate's has a public path besides that of its definition.
    pub fn is_item(&self, other: &Self) -> bool {
        !self.path().is_empty()
            && self.short_name() == other.short_name()
            && (self.krate() == other.krate() || (self.is_standard() && other.is_standard()))
    }

    /// Binds its parameters so that it is `ty`, or says that it cannot be. Where rustc would have to
    /// be asked, it says that it can.
    pub fn unify(&self, ty: &Self, bindings: &mut Bindings) -> bool {
        let mut parts = |own: &[Self], theirs: &[Self]| {
            own.iter().zip(theirs).all(|(own, theirs)| own.unify(theirs, bindings))
        };
        match (self, ty) {
            (Self::Parameter(name), _) => {
                let bound = bindings.entry(name.clone()).or_insert_with(|| ty.clone());
                bound == ty || *bound == Self::hole() || *ty == Self::hole()
            }
            (Self::Projection(..) | Self::Unwritable(_), _) | (_, Self::Parameter(_)) => true,
            _ if *ty == Self::hole() => true,
            (Self::Named(path, own), Self::Array(item, length)) if path == Self::ARRAY => {
                parts(own, &[(**item).clone(), Self::Constant(length.to_string())])
            }
            (Self::Named(_, own), Self::Named(_, theirs)) => self.is_item(ty) && parts(own, theirs),
            _ => {
                let blank = |ty: &Self| ty.map(&mut |_| Self::UNIT);
                blank(self) == blank(ty) && parts(self.parts(), ty.parts())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_binds_its_item_and_its_length() {
        let [item, length] = ["T", "N"].map(|name| Ty::Parameter(name.into()));
        let pattern = Ty::named("a::Ring", [Ty::named(Ty::ARRAY, [item.clone(), length]), item]);
        let (ty, mut bindings) = (Ty::parse("a::b::Ring<[u8; 4], u8>"), Bindings::new());
        assert!(pattern.unify(&ty, &mut bindings));
        assert_eq!(pattern.with(&bindings).to_string(), "Ring<[u8; 4], u8>");
        assert!(!pattern.unify(&Ty::parse("a::Ring<[u8; 4], i8>"), &mut Bindings::new()));
    }
}
