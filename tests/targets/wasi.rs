//! WebAssembly with WASI, run by Node.

use super::values;
use crate::project::{Outcome, Project, skip};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGET: &str = "wasm32-wasip1";
/// Where Debian's `wasi-libc` is.
const LIBC: &str = "/usr/lib/wasm32-wasi";

/// That C library lacks a few functions for threads, which no test here calls.
const RUNNER: &str = r#"
const args = process.argv.slice(2);
const host = new (require("node:wasi").WASI)({ version: "preview1", args, returnOnExit: true });
const program = new WebAssembly.Module(require("node:fs").readFileSync(args[0]));
const imports = { wasi_snapshot_preview1: host.wasiImport, env: {} };
for (const { module, name } of WebAssembly.Module.imports(program)) {
    imports[module][name] ??= () => { throw new Error(`${name} is missing`); };
}
process.exitCode = host.start(new WebAssembly.Instance(program, imports));
"#;

/// With `std` from rustup, or else built from rust-src. `None` if something is missing.
fn on_wasi(source: &str) -> Option<Project> {
    let print = |arguments: &[&str]| {
        let printed = Outcome::of(Command::new("rustc").arg("--print").args(arguments));
        PathBuf::from(printed.stdout.trim())
    };
    let has_target = print(&["target-libdir", "--target", TARGET]).exists();
    let root = env::var_os("MCDC_RUST_SRC").map_or_else(|| print(&["sysroot"]), PathBuf::from);
    let library = root.join("lib/rustlib/src/rust/library");
    let lack = if Command::new("node").arg("--version").output().is_err() {
        Some("Node is not installed")
    } else {
        let can_build = library.exists() && Path::new(LIBC).exists();
        (!has_target && !can_build)
            .then_some("there is neither that target nor rust-src and wasi-libc")
    };
    if let Some(lack) = lack {
        skip(&format!("the tests for {TARGET}: {lack}"));
        return None;
    }
    let mut project = Project::library(source);
    project.write("wasi.js", RUNNER);
    project.set("CARGO_TARGET_WASM32_WASIP1_RUNNER", "node --no-warnings wasi.js");
    if !has_target {
        project.set("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        project.set("RUSTC_BOOTSTRAP", "1");
        project.set("CARGO_UNSTABLE_BUILD_STD", "std,panic_abort");
        let linker = print(&["target-libdir"]).with_file_name("bin").join("rust-lld");
        project.set("CARGO_TARGET_WASM32_WASIP1_LINKER", linker);
        let flags =
            format!("-Clink-self-contained=no -Lnative={LIBC} -Clink-arg={LIBC}/crt1-command.o");
        project.set("CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS", flags);
    }
    Some(project)
}

#[test]
fn tests_earn_under_wasi_merge_with_the_hosts_and_may_fail() {
    let source = r#"pub fn both(a: bool, b: bool) -> bool { a && b }
        #[test] fn anywhere() { assert!(both(true, true) && !both(false, true)) }
        #[test] #[cfg(not(target_os = "wasi"))] fn on_the_host() { assert!(!both(true, false)) }
        #[test] #[ignore] fn fails() { assert!(both(true, false)) }"#;
    let Some(mut project) = on_wasi(source) else { return };
    let test = ["test", "--lib", "--target", TARGET];
    let report = project.json(&[&test[..], &["--save-run=wasi.json"]].concat());
    assert_eq!(values(&report, "both"), ["F-", "TT"]);
    assert_eq!(report["runs"][0]["target"], TARGET);
    assert_eq!(report["runs"][0]["transport"], "console");
    project.mcdc(&[&test[..], &["--", "--include-ignored"]].concat()).exits(3);

    project.unset("CARGO_UNSTABLE_BUILD_STD");
    project.mcdc(&["test", "--lib", "on_the_host", "--save-run=host.json"]).exits(1);
    project.mcdc(&["report", "--run", "wasi.json", "host.json"]).exits(0);
}
