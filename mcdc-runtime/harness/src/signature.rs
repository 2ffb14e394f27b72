//! Makes rustc write the types of a function into the debug information, without calling it.
//!
//! `Number` is `[(); N]`, where N is the number of the query that an instance of [`noted`] answers.

use std::future::Future;
use std::marker::PhantomData;

pub struct SignatureMarker<Number, ReturnType>(PhantomData<(Number, ReturnType)>);

/// The parts of a signature.
pub struct SelfType;
pub struct ParameterTypes;
pub struct ReturnType;
pub struct Awaited;
pub struct Yielded;

#[inline(never)]
pub fn noted<Number, Part, T: ?Sized>() {
    std::hint::black_box(PhantomData::<(Number, Part, &T)>);
}

macro_rules! arities {
    ($($name:ident($($input:ident)*))*) => {$(
        pub fn $name<Number, O: ?Sized, R, $($input),*>(
            _: impl FnOnce($($input),*) -> R,
        ) -> SignatureMarker<Number, R> {
            noted::<Number, SelfType, O>();
            noted::<Number, ParameterTypes, ($($input,)*)>();
            noted::<Number, ReturnType, R>();
            SignatureMarker(PhantomData)
        }
    )*};
}

arities! {
    of_0() of_1(A) of_2(A B) of_3(A B C) of_4(A B C D) of_5(A B C D E) of_6(A B C D E F)
    of_7(A B C D E F G) of_8(A B C D E F G H) of_9(A B C D E F G H I) of_10(A B C D E F G H I J)
    of_11(A B C D E F G H I J K) of_12(A B C D E F G H I J K L) of_13(A B C D E F G H I J K L M)
    of_14(A B C D E F G H I J K L M N) of_15(A B C D E F G H I J K L M N P)
    of_16(A B C D E F G H I J K L M N P Q)
}

impl<Number, R: Future> SignatureMarker<Number, R> {
    pub fn if_future(self) -> Self {
        noted::<Number, Awaited, R::Output>();
        self
    }
}

impl<Number, R: Iterator> SignatureMarker<Number, R> {
    pub fn if_iterator(self) -> Self {
        noted::<Number, Yielded, R::Item>();
        self
    }
}

/// Where the output is neither, method lookup falls through to these.
pub trait Otherwise: Sized {
    fn if_future(self) -> Self {
        self
    }

    fn if_iterator(self) -> Self {
        self
    }
}

impl<Number, R> Otherwise for SignatureMarker<Number, R> {}
