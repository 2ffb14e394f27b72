//! OR-18: The vectors named as missing close the gaps, and a condition is called infeasible only if
//! no input gives it a pair.

//# one_vector_is_missing
pub fn f(a: bool, b: bool) -> bool { a && b }
pub fn run() { f(T, T); f(F, T); }
//= expression: a; b => F-/F TT/T
//= missing: TF
//= infeasible: none

//# all_vectors_are_missing_but_one
pub fn f(a: bool, b: bool, c: bool) -> bool { a || b || c }
pub fn run() { f(F, F, F); }
//= expression: a; b; c => FFF/F
//= missing: FFT FT- T--

//# an_implied_comparison_is_infeasible
pub fn f(n: u8) -> bool { n > 9 && n > 3 }
pub fn run() { f(10); f(0); }
//= expression: n > 9; n > 3 => F-/F TT/T
//= infeasible: C2
//= gate at 100: fails

//# one_value_in_billions_is_feasible
pub fn f(n: u32) -> bool { n > 9 && n != 3_000_000_019 }
pub fn run() { f(10); f(0); }
//= expression: n > 9; n != 3_000_000_019 => F-/F TT/T
//= missing: TF
//= infeasible: none

//# an_earlier_return_makes_it_infeasible
pub fn f(n: u8) { if n > 5 { return; } if n > 7 {} }
pub fn run() { f(6); f(0); }
//= if: n > 5 => F/F T/T
//= if: n > 7 => F/F
//= infeasible: none | C1

//# what_every_caller_has_checked_is_infeasible
fn f(n: u8) -> u8 { if n == 0 { 0 } else { 100 / n } }
pub fn run() { f(4); f(5); }
//= if: n == 0 => F/F
//= infeasible: C1
