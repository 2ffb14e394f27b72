//! Changes an expected value so that it equals a new result, of which only the `Debug` text is
//! known. What is written here is a guess, until the test has been compiled and has passed.

use mcdc_source::ModuleText;
use mcdc_source::tokens::{last_segment, segments_of};
use proc_macro2::Literal;
use quote::ToTokens;
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Token};

/// One part of an expected value that changes.
pub struct Respelling {
    pub bytes: Range<usize>,
    pub code: String,
    /// The part's `Debug` text, before and after.
    pub was: String,
    pub now: String,
}

pub struct Respeller<'a> {
    /// The test.
    pub code: &'a str,
    /// The files of its crate, which say what enum a variant is of.
    pub files: &'a [ModuleText],
    pub found: Vec<Respelling>,
}

impl Respeller<'_> {
    /// `written` prints as `was`, and is to print as `now`.
    pub fn respell(&mut self, written: &Expr, was: &str, now: &str) -> Option<()> {
        self.part(written, &syn::parse_str(was).ok()?, &syn::parse_str(now).ok()?)
    }

    /// Changes the smallest parts that differ, so that the rest stays as its author wrote it.
    fn part(&mut self, written: &Expr, was: &Expr, now: &Expr) -> Option<()> {
        if text(was) == text(now) {
            return Some(());
        }
        if let Some(inner) = unwrapped(written) {
            return self.part(inner, was, now);
        }
        if let [Some(written), Some(was), Some(now)] = [written, was, now].map(parts)
            && (&written.0, &was.0, written.1.len(), was.1.len())
                == (&now.0, &now.0, now.1.len(), now.1.len())
        {
            let mut all = written.1.iter().zip(&was.1).zip(&now.1);
            return all.try_for_each(|((written, was), now)| self.part(written, was, now));
        }
        let bytes = written.span().byte_range();
        let code = self.in_style_of(written, now)?;
        self.found.push(Respelling { bytes, code, was: text(was), now: text(now) });
        Some(())
    }

    fn in_style_of(&self, written: &Expr, now: &Expr) -> Option<String> {
        Some(match (written, now) {
            (Expr::Lit(ExprLit { lit: Lit::ByteStr(_), .. }), Expr::Array(list)) => {
                let bytes = list.elems.iter().map(|it| text(it).parse::<u8>().ok());
                Literal::byte_string(&bytes.collect::<Option<Vec<u8>>>()?).to_string()
            }
            (Expr::Lit(_), Expr::Lit(_)) => {
                match (text(written).strip_prefix("0x"), text(now).parse::<u128>()) {
                    (Some(digits), Ok(number)) => format!("0x{number:00$X}", digits.len()),
                    _ => text(now),
                }
            }
            (Expr::Array(_), Expr::Array(list)) => format!("[{}]", self.list(&list.elems)?),
            (Expr::Macro(_), Expr::Array(list)) => format!("vec![{}]", self.list(&list.elems)?),
            _ => self.expression(now)?,
        })
    }

    /// Rust for the value that prints as `shown`. `into` serves owned and borrowed text alike.
    fn expression(&self, shown: &Expr) -> Option<String> {
        Some(match shown {
            Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => format!("{}.into()", text(shown)),
            Expr::Lit(_) => text(shown),
            Expr::Unary(negative) => format!("-{}", text(&negative.expr)),
            Expr::Array(list) => format!("[{}].into()", self.list(&list.elems)?),
            Expr::Tuple(tuple) => format!("({})", self.list(&tuple.elems)?),
            Expr::Path(name) => self.constructor(&last_segment(&name.path)),
            Expr::Call(call) => {
                format!("{}({})", self.expression(&call.func)?, self.list(&call.args)?)
            }
            Expr::Struct(it) if it.dot2_token.is_none() => {
                let field = |it: &syn::FieldValue| {
                    Some(format!("{}: {}", text(&it.member), self.expression(&it.expr)?))
                };
                let fields: Vec<_> = it.fields.iter().map(field).collect::<Option<_>>()?;
                format!("{} {{ {} }}", self.constructor(&last_segment(&it.path)), fields.join(", "))
            }
            _ => return None,
        })
    }

    fn list(&self, items: &Punctuated<Expr, Token![,]>) -> Option<String> {
        Some(items.iter().map(|it| self.expression(it)).collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// `Debug` prints a variant without its enum. The one that the test names is the likeliest, and
    /// then one beside the test.
    fn constructor(&self, name: &str) -> String {
        let mut candidates = Vec::new();
        for file in self.files.iter().filter(|_| !["Some", "None", "Ok", "Err"].contains(&name)) {
            let is_beside = file.tokens.source().contains(self.code);
            for item in file.tokens.items().into_iter().filter(|it| it.keyword == "enum") {
                if item.body.clone().any(|at| file.tokens.token(at) == name) {
                    let is_named = self.code.contains(&format!("{}::", item.name));
                    let modules = file.module.iter().map(String::as_str).chain(item.module);
                    let whole = ["crate"].into_iter().chain(modules).chain([item.name]);
                    let path =
                        if is_named || is_beside { vec![item.name] } else { whole.collect() };
                    candidates.push((is_named, is_beside, format!("{}::{name}", path.join("::"))));
                }
            }
        }
        candidates.into_iter().max().map_or(name.into(), |(.., path)| path)
    }
}

fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

/// What stands within a borrow or a conversion, which `Debug` does not show.
fn unwrapped(written: &Expr) -> Option<&Expr> {
    let converts = |call: &syn::ExprCall| match &*call.func {
        Expr::Path(it) => {
            segments_of(&it.path).last().is_some_and(|it| it == "from" || it == "new")
        }
        _ => false,
    };
    match written {
        Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Index(syn::ExprIndex { expr, .. }) => Some(expr),
        Expr::MethodCall(call) if call.args.is_empty() => Some(&call.receiver),
        Expr::Call(call) if call.args.len() == 1 && converts(call) => call.args.first(),
        _ => None,
    }
}

/// The parts of a compound value, after a text that is equal for values of one shape.
fn parts(value: &Expr) -> Option<(String, Vec<Expr>)> {
    let listed = |items: &Punctuated<Expr, Token![,]>| Vec::from_iter(items.iter().cloned());
    Some(match value {
        Expr::Array(list) => ("[]".into(), listed(&list.elems)),
        Expr::Macro(it) if it.mac.path.is_ident("vec") => {
            ("[]".into(), listed(&it.mac.parse_body_with(Punctuated::parse_terminated).ok()?))
        }
        Expr::Tuple(tuple) => ("()".into(), listed(&tuple.elems)),
        Expr::Call(call) => {
            let Expr::Path(name) = &*call.func else { return None };
            (last_segment(&name.path), listed(&call.args))
        }
        Expr::Struct(it) => {
            let names = Vec::from_iter(it.fields.iter().map(|field| text(&field.member)));
            let shape = format!("{} {names:?}", last_segment(&it.path));
            (shape, it.fields.iter().map(|field| field.expr.clone()).collect())
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_source::{ModuleDirectory, outline::Tokens};

    #[test]
    fn a_new_result_is_written_as_the_old_one_was() {
        let tokens = Tokens::new("pub enum Fault { Busy, Late { by: i8 } }");
        let files = &[ModuleText {
            directory: ModuleDirectory::default(),
            module: vec!["bus".into()],
            tokens,
        }];
        for (code, was, now, expected) in [
            ("Ok((0x0A, 2))", "Ok((10, 2))", "Ok((11, -2))", "Ok((0x0B, -2))"),
            (
                "Some(String::from(\"a\"))",
                "Some(\"a\")",
                "Some(\"b\")",
                "Some(String::from(\"b\"))",
            ),
            ("None", "None", "Some(\"b\")", "Some(\"b\".into())"),
            ("b\"a\".to_vec()", "[97]", "[98, 0]", "b\"b\\0\".to_vec()"),
            ("&[1, 2][..]", "[1, 2]", "[1]", "&[1][..]"),
            ("vec![A { x: 1 }]", "[A { x: 1 }]", "[A { x: 2 }]", "vec![A { x: 2 }]"),
            ("Err(Fault::Busy)", "Err(Busy)", "Err(Late { by: 1 })", "Err(Fault::Late { by: 1 })"),
            ("Ok(3)", "Ok(3)", "Err(Busy)", "Err(crate::bus::Fault::Busy)"),
        ] {
            let mut respeller = Respeller { code, files, found: Vec::new() };
            respeller.respell(&syn::parse_str(code).unwrap(), was, now).unwrap();
            let mut new = code.to_owned();
            respeller
                .found
                .iter()
                .rev()
                .for_each(|it| new.replace_range(it.bytes.clone(), &it.code));
            assert_eq!(new, expected);
        }
    }
}
