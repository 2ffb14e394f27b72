//! The types of futures.

use super::Ty;

const FUTURE: &str = "std::future::Future";

impl Ty {
    /// The future that a test passes where any will do.
    pub const READY: &str = "std::future::Ready";
    pub const PIN: &str = "std::pin::Pin";
    /// A bound `AsyncFn(A) -> B` is read as this one, together with `Fn(A) -> Ready<B>`.
    pub const ASYNC_FN: &str = "std::ops::AsyncFn";

    /// The `T` of a `Ready<T>`, or of a `Pin<Box<dyn Future<Output = T>>>`.
    pub fn awaited(&self) -> Option<&Self> {
        let held = self.parts().first()?;
        match (self.path(), held.path(), held.parts()) {
            (Self::READY, ..) => Some(held),
            (Self::PIN, Self::BOX, [Self::Dyn(traits)]) => {
                traits.iter().find(|it| it.is_future())?.parts().first()?.parts().first()
            }
            _ => None,
        }
    }

    /// Whether it is the trait of what can be awaited.
    pub fn is_future(&self) -> bool {
        self.is_standard() && matches!(self.short_name(), "Future" | "IntoFuture")
    }

    /// What the `futures` crates' other names for the standard items stand for.
    pub(super) fn from_futures(path: &str, arguments: &[Self]) -> Option<Self> {
        let (krate, name) = (path.split("::").next()?, path.rsplit("::").next()?);
        let boxed = |output: &Self, markers: &[&str]| {
            let future =
                Self::named(FUTURE, [Self::Binding("Output".into(), output.clone().into())]);
            let traits = [future].into_iter().chain(markers.iter().map(|it| Self::plain(it)));
            Self::named(Self::PIN, [Self::named(Self::BOX, [Self::Dyn(traits.collect())])])
        };
        match (name, arguments) {
            _ if !["futures", "futures_core", "futures_lite", "futures_util"].contains(&krate) => {
                None
            }
            ("Future", _) => Some(Self::named(FUTURE, arguments.to_vec())),
            ("BoxFuture", [output]) => Some(boxed(output, &[Self::SEND])),
            ("LocalBoxFuture", [output]) => Some(boxed(output, &[])),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_boxed_future_is_known_under_its_alias() {
        let ty = Ty::parse("futures::future::BoxFuture<u8>");
        assert_eq!(ty.to_string(), "Pin<Box<dyn Future<Output = u8>>>");
        assert_eq!(ty.awaited(), Some(&Ty::plain("u8")));
        assert_eq!(Ty::parse("core::pin::Pin<alloc::boxed::Box<u8>>").awaited(), None);
    }
}
