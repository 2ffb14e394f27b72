//! Types that are narrowed down by each use, until they are known or clash.

use crate::program::Scalar;

/// A type that is being worked out. Each is an index into [`Types::kinds`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Unknown(usize);

#[derive(Clone, PartialEq)]
pub enum Kind {
    Open,
    SameAs(Unknown),
    Integer,
    Decimal,
    Named(String),
    Option(Unknown),
    Slice(Unknown),
}

#[derive(Default)]
pub struct Types {
    kinds: Vec<Kind>,
    /// The first expression that is used as two types, and those.
    pub clash: Option<(proc_macro2::Span, [String; 2])>,
    /// Whether a literal is too large for an `i64`.
    pub huge: bool,
}

impl Types {
    pub fn add(&mut self, kind: Kind) -> Unknown {
        self.kinds.push(kind);
        Unknown(self.kinds.len() - 1)
    }

    pub fn named(&mut self, name: &str) -> Unknown {
        self.add(Kind::Named(name.into()))
    }

    pub fn declared_type(&mut self, ty: &syn::Type) -> Unknown {
        let kind = match ty {
            syn::Type::Reference(inner) => return self.declared_type(&inner.elem),
            syn::Type::Slice(syn::TypeSlice { elem, .. })
            | syn::Type::Array(syn::TypeArray { elem, .. }) => {
                Kind::Slice(self.declared_type(elem))
            }
            syn::Type::Path(path) if let Some(last) = path.path.segments.last() => {
                match (&last.arguments, last.ident.to_string().as_str()) {
                    (syn::PathArguments::AngleBracketed(list), name)
                        if let Some(syn::GenericArgument::Type(inner)) = list.args.first() =>
                    {
                        let inner = self.declared_type(inner);
                        if name == "Option" { Kind::Option(inner) } else { Kind::Slice(inner) }
                    }
                    (_, "String") => Kind::Named("str".into()),
                    (_, name) => Kind::Named(name.into()),
                }
            }
            _ => Kind::Open,
        };
        self.add(kind)
    }

    fn root(&self, unknown: Unknown) -> Unknown {
        if let Kind::SameAs(other) = self.kinds[unknown.0] { self.root(other) } else { unknown }
    }

    /// As a Rust type. What is open is wide, so that no narrow guess makes a case impossible.
    pub fn written(&self, unknown: Unknown) -> String {
        self.written_within(unknown, 8)
    }

    fn written_within(&self, unknown: Unknown, depth: usize) -> String {
        match &self.kinds[self.root(unknown).0] {
            Kind::Named(name) if name == "str" => "&str".into(),
            Kind::Named(name) => name.clone(),
            Kind::Decimal => "f64".into(),
            Kind::Option(inner) if depth > 0 => {
                format!("Option<{}>", self.written_within(*inner, depth - 1))
            }
            Kind::Slice(inner) if depth > 0 => {
                format!("&[{}]", self.written_within(*inner, depth - 1))
            }
            _ => if self.huge { "i128" } else { "i64" }.into(),
        }
    }

    pub fn unify(&mut self, found: Unknown, wanted: Unknown, at: proc_macro2::Span) {
        let (found, wanted) = (self.root(found), self.root(wanted));
        let yields = |loose: &Kind, firm: &Kind| match (loose, firm) {
            (Kind::Open, _) => true,
            (Kind::Integer, Kind::Named(name)) => {
                matches!(Scalar::named(name), Some(Scalar::Int(_)))
            }
            (Kind::Decimal, Kind::Named(name)) => {
                matches!(Scalar::named(name), Some(Scalar::Float(_)))
            }
            // `len` and `is_empty` are methods of both.
            (Kind::Slice(_), Kind::Named(name)) => name == "str",
            _ => loose == firm,
        };
        match (self.kinds[found.0].clone(), self.kinds[wanted.0].clone()) {
            _ if found == wanted => {}
            (Kind::Option(a), Kind::Option(b)) | (Kind::Slice(a), Kind::Slice(b)) => {
                self.kinds[found.0] = Kind::SameAs(wanted);
                self.unify(a, b, at);
            }
            (a, b) if yields(&a, &b) => self.kinds[found.0] = Kind::SameAs(wanted),
            (a, b) if yields(&b, &a) => self.kinds[wanted.0] = Kind::SameAs(found),
            _ => {
                let words = [found, wanted].map(|one| match self.kinds[one.0] {
                    Kind::Integer => "an integer".into(),
                    Kind::Decimal => "a float".into(),
                    _ => format!("`{}`", self.written(one)),
                });
                self.clash.get_or_insert((at, words));
            }
        }
    }
}
