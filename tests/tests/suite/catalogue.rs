//! The tool list that a model reads, and the reference page that is made from it.

use balance_tests::Book;
use serde_json::{Value, json};

#[test]
fn schemas_are_flat_and_the_list_is_small() {
    let tools = Book::new("household").tools();
    let mut bytes = 0;
    for tool in &tools {
        let schema = tool["inputSchema"].to_string();
        assert!(
            ["\"$ref\"", "\"type\":[", "\"oneOf\"", "\"allOf\"", "\"null\""]
                .iter()
                .all(|word| !schema.contains(word)),
            "{schema}"
        );
        assert_eq!(
            (&tool["inputSchema"]["type"], &tool["inputSchema"]["additionalProperties"]),
            (&json!("object"), &json!(false))
        );
        assert!(tool["inputSchema"].get("anyOf").is_none(), "{schema}");
        assert!(tool["description"].as_str().unwrap().len() > 20, "{tool}");
        bytes += json!([tool["name"], tool["description"]]).to_string().len() + schema.len();
    }
    assert!(bytes <= 40_000, "the tools take {bytes} bytes");
}

fn kind(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(values), _) => values
            .iter()
            .map(|value| format!("`{}`", value.as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(", "),
        (_, Some("array")) if schema["items"]["type"] == "object" => "list".to_owned(),
        (_, Some("array")) => format!("list of {}", kind(&schema["items"])),
        _ if schema["format"] == "date" => "date".to_owned(),
        (_, Some(kind)) => kind.to_owned(),
        _ => schema["anyOf"]
            .as_array()
            .into_iter()
            .flatten()
            .map(kind)
            .collect::<Vec<_>>()
            .join(" or "),
    }
}

fn argument_rows(prefix: &str, schema: &Value, page: &mut String) {
    let required = |name: &str| {
        schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)))
    };
    let mut fields: Vec<_> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| *name != "book")
        .collect();
    fields.sort_by_key(|(name, _)| (!required(name), *name));
    for (name, field) in fields {
        let (mark, meaning) = (
            if required(name) { "**" } else { "" },
            field["description"].as_str().unwrap_or_default(),
        );
        *page += &format!(
            "| {mark}`{prefix}{name}`{mark} | {} | {} |\n",
            kind(field),
            meaning.replace('|', "\\|")
        );
        argument_rows(&format!("{prefix}{name}."), field, page);
        argument_rows(&format!("{prefix}{name}[]."), &field["items"], page);
    }
}

#[test]
fn the_reference_page_is_the_catalogue() {
    const MARK: &str = "<!-- The rest is generated: UPDATE_DOCS=1 make test -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tools.md");
    let stored = std::fs::read_to_string(path).unwrap();
    let mut page = format!("{}{MARK}", stored.split_once(MARK).unwrap().0);
    for tool in Book::new("household").tools() {
        page += &format!(
            "\n## {}\n\n{}\n",
            tool["name"].as_str().unwrap(),
            tool["description"].as_str().unwrap()
        );
        let mut rows = String::new();
        argument_rows("", &tool["inputSchema"], &mut rows);
        if !rows.is_empty() {
            page += &format!("\n| Argument | Type | Meaning |\n| --- | --- | --- |\n{rows}");
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, page).unwrap();
    }
    assert!(page == stored, "docs/tools.md is out of date: run UPDATE_DOCS=1 make test");
}
