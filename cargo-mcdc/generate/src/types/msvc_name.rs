//! Translates the names that rustc writes for Microsoft's debugger, which are made to look like C++.

/// `name` as rustc writes it for every other target. `ref$<slice2$<u8> >` becomes `&[u8]`.
pub fn to_rust(mut name: &str) -> String {
    next_type(&mut name)
}

/// Reads one type off the front of `rest`.
fn next_type(rest: &mut &str) -> String {
    let (head, tail) = rest.split_at(rest.find(['<', '>', ',', ' ', ')']).unwrap_or(rest.len()));
    *rest = tail;
    let arguments = list(rest, "<", ">");
    let mut ty = match (head, arguments.as_deref()) {
        ("str$", _) => "str".into(),
        ("never$", _) => "!".into(),
        ("void", None) => "()".into(),
        ("enum2$", Some([only])) => only.clone(),
        ("ref$", Some([to])) => format!("&{to}"),
        ("ref_mut$", Some([to])) => format!("&mut {to}"),
        ("ptr_const$", Some([to])) => format!("*const {to}"),
        ("ptr_mut$", Some([to])) => format!("*mut {to}"),
        ("slice2$", Some([item])) => format!("[{item}]"),
        ("array$", Some([item, length])) => format!("[{item}; {length}]"),
        ("assoc$", Some([name, ty])) => format!("{name}={ty}"),
        ("tuple$", Some([only])) => format!("({only},)"),
        ("tuple$", Some(parts)) => format!("({})", parts.join(", ")),
        ("dyn$", Some(traits)) => format!("(dyn {})", traits.join(" + ")),
        (_, Some(arguments)) => format!("{}<{}>", path(head), arguments.join(", ")),
        (_, None) => path(head),
    };
    while let Some(inputs) = list(rest, " (*)(", ")") {
        ty = format!("fn({}) -> {ty}", inputs.join(", "));
    }
    ty
}

/// Reads the types between `open` and `close`, if `rest` starts with such a list.
fn list(rest: &mut &str, open: &str, close: &str) -> Option<Vec<String>> {
    *rest = rest.strip_prefix(open)?;
    let mut types = Vec::new();
    loop {
        *rest = rest.trim_start_matches([',', ' ']);
        if rest.is_empty() || rest.starts_with(['>', ')']) {
            *rest = rest.strip_prefix(close).unwrap_or_default();
            return Some(types);
        }
        types.push(next_type(rest));
    }
}

/// What has no name of its own is numbered: `impl$0` stands for `{impl#0}`.
fn path(path: &str) -> String {
    let segment = |it: &str| match it.split_once('$') {
        Some((kind, number)) => format!("{{{kind}#{number}}}"),
        None => it.into(),
    };
    Vec::from_iter(path.split("::").map(segment)).join("::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_type_gets_its_rust_name() {
        for (name, expected) in [
            ("ref_mut$<slice2$<array$<ref$<str$>,2> > >", "&mut [[&str; 2]]"),
            ("enum2$<a::Either<tuple$<>,tuple$<never$> > >", "a::Either<(), (!,)>"),
            ("a::Ring<ptr_const$<u8>,ptr_mut$<i8>,-4>", "a::Ring<*const u8, *mut i8, -4>"),
            (
                "dyn$<a::Fn<tuple$<u8,i8>,assoc$<Output,bool> >,a::Send>",
                "(dyn a::Fn<(u8, i8), Output=bool> + a::Send)",
            ),
            ("a::B<void (*)(u8, ref$<i8>) (*)(),u8>", "a::B<fn() -> fn(u8, &i8) -> (), u8>"),
            ("a::impl$1::f::closure_env$0<u8>", "a::{impl#1}::f::{closure_env#0}<u8>"),
            ("a<b)<c", "a<b>"),
        ] {
            assert_eq!(to_rust(name), expected);
        }
    }
}
