//! Drives the chromium on the path through its DevTools protocol, over a pair of pipes.

use crate::project::skip;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, thread};
use tempfile::TempDir;

/// Only a broken page waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Value,
    last_id: u64,
    /// Everything that the browser said unasked.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// `None` where there is no chromium, after saying that `test` is skipped.
    pub fn start(test: &str) -> Option<Self> {
        let path = env::var_os("PATH").unwrap();
        let mut candidates = env::split_paths(&path).map(|directory| directory.join("chromium"));
        let Some(chromium) = candidates.find(|candidate| candidate.is_file()) else {
            skip(&format!("{test}: there is no `chromium` on the path"));
            return None;
        };
        let profile = tempfile::tempdir().unwrap();
        // The protocol runs over descriptors 3 and 4. Chromium has no sandbox for root.
        let launch = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
                        exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
        let mut command = Command::new("sh");
        command.args(["-c", launch]).arg(chromium);
        command.args(["--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run"]);
        command.args(["--disable-background-networking", "--disable-component-update"]);
        command.args(["--disable-sync", "--disable-quic", "--window-size=1200,800"]);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, messages) = mpsc::channel();
        let replies = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        thread::spawn(move || {
            replies
                .map(|bytes| serde_json::from_slice(&bytes).unwrap())
                .try_for_each(|one| sender.send(one))
        });
        let (session, events) = (Value::Null, Vec::new());
        let mut this = Self { process, messages, session, last_id: 0, events, _profile: profile };
        let target = this.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        this.session = this.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Runtime", "Network", "Page"] {
            this.call(&format!("{domain}.enable"), json!({}));
        }
        Some(this)
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": parameters });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut message =
                self.messages.recv_timeout(PATIENCE).expect("chromium does not answer");
            assert_ne!(message["method"], "Page.javascriptDialogOpening", "text ran as a script");
            if message["id"] == self.last_id {
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn open(&mut self, file: &Path) {
        let url = format!("file://{}", file.display());
        self.call("Page.navigate", json!({ "url": url }));
        self.expect("location.href", url);
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        let request = json!({ "expression": script, "returnByValue": true });
        self.call("Runtime.evaluate", request)["result"]["value"].take()
    }

    /// Waits until the page has loaded and `script` has the value `expected`.
    #[track_caller]
    pub fn expect(&mut self, script: &str, expected: impl Into<Value>) {
        let (expected, start) = (expected.into(), Instant::now());
        loop {
            let found =
                self.evaluate(&format!("document.readyState == 'complete' ? {script} : undefined"));
            if found == expected {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "`{script}` is {found}, not {expected}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn resize(&mut self, width: u32) {
        let metrics =
            json!({ "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn type_keys(&mut self, keys: &str) {
        for key in keys.chars() {
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": "keyDown", "key": key, "text": key }),
            );
        }
    }

    pub fn click(&mut self, selector: &str) {
        self.evaluate(&format!("document.querySelector({}).click()", json!(selector)));
    }

    /// No script threw, and every request was for a file that exists.
    pub fn assert_nothing_went_wrong(&self) {
        for event in &self.events {
            let failures = ["Runtime.exceptionThrown", "Network.loadingFailed"];
            assert!(!failures.iter().any(|failure| event["method"] == *failure), "{event}");
            if let Some(url) = event["params"]["request"]["url"].as_str() {
                assert!(url.starts_with("file:") || url.starts_with("data:"), "{url}");
            }
        }
    }
}

impl Drop for Browser {
    /// Chromium quits when its pipe closes, which `wait` sees to.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

const TEXTS: &str = "(selector => [...document.querySelectorAll(selector)]
    .filter(one => one.checkVisibility()).map(one => one.textContent.trim()))";

/// A script for the text of each visible element that `selector` matches.
pub fn texts(selector: &str) -> String {
    format!("{TEXTS}({})", json!(selector))
}

/// A script for whether all that `selector` matches is within the width of the window.
pub fn fits(selector: &str) -> String {
    format!(
        "[...document.querySelectorAll({})].map(one => one.getBoundingClientRect())
            .every(box => box.width > 0 && box.left >= 0 && box.right <= innerWidth)",
        json!(selector)
    )
}
