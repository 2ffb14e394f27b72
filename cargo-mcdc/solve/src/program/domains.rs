//! Numbers and names the values of a field, so that relations between fields can be listed.

use super::read::ParsedProgram;
use super::ty::{Int, Scalar, SymType};
use crate::bits::signed;

pub enum FieldDomain {
    Bool,
    Integer(Int),
    /// The variants of this enum, `Option` or `Result`, whatever they hold.
    Variants(SymType),
    /// `None` is 0, and then comes `Some` of each variant of this enum.
    OptionalVariants(SymType),
}

impl ParsedProgram {
    /// `None` for other types, and for an enum whose own `Clone` may give a copy another variant.
    pub fn domain(&self, ty: &SymType) -> Option<FieldDomain> {
        let is_copied_exactly = |ty: &SymType| match ty {
            SymType::Enum(id) => {
                !self.impls.may_implement(&self.items.get(*id).name, "Clone") && !self.may_deref(ty)
            }
            _ => false,
        };
        Some(match ty {
            SymType::Scalar(Scalar::Bool) => FieldDomain::Bool,
            SymType::Scalar(Scalar::Int(int)) => FieldDomain::Integer(*int),
            SymType::Option(inner) if is_copied_exactly(inner) => {
                FieldDomain::OptionalVariants(SymType::clone(inner))
            }
            SymType::Option(_) | SymType::Result(..) => FieldDomain::Variants(ty.clone()),
            _ => is_copied_exactly(ty).then(|| FieldDomain::Variants(ty.clone()))?,
        })
    }
}

impl FieldDomain {
    /// How many values it has, unless it is of an integer.
    pub fn size(&self, program: &ParsedProgram) -> Option<u128> {
        match self {
            Self::Bool => Some(2),
            Self::Integer(_) => None,
            Self::Variants(ty) => Some(program.variant_count(ty) as u128),
            Self::OptionalVariants(ty) => Some(program.variant_count(ty) as u128 + 1),
        }
    }

    /// The value that `Default` gives, if that is known.
    pub fn default_value(&self, program: &ParsedProgram) -> Option<u128> {
        match self {
            Self::Variants(ty @ SymType::Enum(_)) => Some(program.default_variant(ty)? as u128),
            _ => Some(0),
        }
    }

    /// Such as "`Idle` or `Busy`".
    pub fn any_of(&self, program: &ParsedProgram, values: &[u128]) -> String {
        let all_but_none = 1..self.size(program).unwrap_or(0);
        if matches!(self, Self::OptionalVariants(_)) && all_but_none.eq(values.iter().copied()) {
            return "`Some`".into();
        }
        Vec::from_iter(values.iter().map(|&it| format!("`{}`", self.name(program, it))))
            .join(" or ")
    }

    fn name(&self, program: &ParsedProgram, value: u128) -> String {
        let variant = |ty, index: u128| {
            let path = program.variant(ty, index as usize).map(|it| it.path).unwrap_or_default();
            path.rsplit("::").next().unwrap_or_default().to_owned()
        };
        match self {
            Self::Bool => (value == 1).to_string(),
            Self::Integer(int) if int.signed => signed(value, int.width).to_string(),
            Self::Integer(_) => value.to_string(),
            Self::Variants(ty) => variant(ty, value),
            Self::OptionalVariants(_) if value == 0 => "None".into(),
            Self::OptionalVariants(ty) => format!("Some({})", variant(ty, value - 1)),
        }
    }
}
