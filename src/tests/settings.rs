use serde_json::json;

use super::*;
use crate::settings::{Settings, SettingsFile};

fn settings(text: Option<&str>, env: Option<&str>) -> (tempfile::TempDir, SettingsFile) {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("settings.json");
    text.inspect(|text| fs::write(&path, text).unwrap());
    (dir, SettingsFile::new(path, env.map(Into::into)))
}

fn save(file: &SettingsFile, change: serde_json::Value) -> Result<Settings> {
    file.save(change.as_object().unwrap(), 1)
}

#[test]
fn reads_a_ttl_however_it_was_typed() {
    for (text, plain, ms) in [
        ("\u{feff}{\r\n  \"ttl\": \"7d\"\r\n}\r\n", "7d", 7 * DAY),
        (r#"{"ttl": 7}"#, "7d", 7 * DAY),
        (r#"{"ttl": " 7 D "}"#, "7d", 7 * DAY),
        (r#"{"ttl": "７ｄ"}"#, "7d", 7 * DAY),
        (r#"{"ttl": "1.5h"}"#, "1.5h", 5_400_000),
        (r#"{"ttl": "30m"}"#, "30m", 1_800_000),
        (r#"{"ttl": "2S"}"#, "2s", 2000),
        (r#"{"ttl": 0}"#, "0", 0),
        (r#"{"ttl": ""}"#, "0", 0),
    ] {
        let read = settings(Some(text), Some("1s")).1.read();
        assert_eq!((read.ttl.as_str(), read.ttl_ms, read.problem), (plain, ms, None), "{text}");
    }
}

#[test]
fn falls_back_to_the_environment_and_then_to_a_week() {
    assert_eq!(settings(Some("{}"), Some("2h")).1.read().ttl_ms, 2 * HOUR);
    assert_eq!(settings(None, None).1.read().ttl_ms, 7 * DAY);
}

#[test]
fn turns_sweeping_off_for_what_it_cannot_read() {
    for text in [r#"{"ttl": "7 weeks"}"#, r#"{"ttl": -1}"#, r#"{"ttl": "1,5d"}"#, r#"{"ttl": "1e3"}"#, "{", "[]", ""] {
        let read = settings(Some(text), Some("1s")).1.read();
        assert_eq!((read.ttl_ms, read.problem.is_some()), (0, true), "{text}");
    }
}

#[test]
fn saves_field_by_field_and_keeps_unknown_keys() {
    let (dir, file) = settings(Some(r#"{"mine": [1], "ttl": "3d"}"#), None);
    assert_eq!(save(&file, json!({ "replaceOfficial": true })).unwrap().ttl, "3d");
    assert_eq!(code(save(&file, json!({ "ttl": "soon", "replaceOfficial": false }))), "INVALID_SETTING");
    let saved: serde_json::Value =
        serde_json::from_slice(&fs::read(dir.path().join("settings.json")).unwrap()).unwrap();
    assert_eq!(saved, json!({ "mine": [1], "ttl": "3d", "replaceOfficial": true }));
}

#[test]
fn keeps_an_unreadable_file_and_leaves_sweeping_off_when_saving_over_it() {
    let (dir, file) = settings(Some("{ oops"), None);
    assert_eq!(save(&file, json!({ "replaceOfficial": true })).unwrap().ttl_ms, 0);
    assert_eq!(fs::read_to_string(dir.path().join("settings.json.damaged-1")).unwrap(), "{ oops");
}
