//! A small JSON reader for the referee's messages. It expects valid JSON, and gives `None` for what it cannot read.
//! A missing key or index gives `Json::Null`, so calls can be chained without checks.
#![allow(dead_code)]

#[derive(Debug)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    pub fn parse(line: &str) -> Option<Json> {
        Reader { rest: line }.value()
    }

    /// A member of an object.
    pub fn get(&self, key: &str) -> &Json {
        match self {
            Json::Object(members) => members.iter().find(|member| member.0 == key).map_or(&Json::Null, |member| &member.1),
            _ => &Json::Null,
        }
    }

    /// An element of an array.
    pub fn at(&self, index: usize) -> &Json {
        self.items().get(index).unwrap_or(&Json::Null)
    }

    pub fn items(&self) -> &[Json] {
        match self {
            Json::Array(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Json::Text(text) => text,
            _ => "",
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Json::Number(number) => *number,
            _ => 0.0,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Json::Bool(true))
    }
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Option<Json> {
        if self.take("{") {
            let mut members = Vec::new();
            while !self.take("}") {
                if !members.is_empty() {
                    self.expect(",")?;
                }
                self.expect("\"")?;
                let key = self.string()?;
                self.expect(":")?;
                members.push((key, self.value()?));
            }
            Some(Json::Object(members))
        } else if self.take("[") {
            let mut items = Vec::new();
            while !self.take("]") {
                if !items.is_empty() {
                    self.expect(",")?;
                }
                items.push(self.value()?);
            }
            Some(Json::Array(items))
        } else if self.take("\"") {
            self.string().map(Json::Text)
        } else if self.take("true") {
            Some(Json::Bool(true))
        } else if self.take("false") {
            Some(Json::Bool(false))
        } else if self.take("null") {
            Some(Json::Null)
        } else {
            let length = self.rest.find(|c| !"+-.0123456789eE".contains(c)).unwrap_or(self.rest.len());
            self.advance(length)?.parse().ok().map(Json::Number)
        }
    }

    /// Read a string whose opening quote has been taken. Escapes count in UTF-16, so that is how it is collected.
    fn string(&mut self) -> Option<String> {
        let mut units = Vec::new();
        loop {
            let length = self.rest.find(|c| c == '"' || c == '\\')?;
            units.extend(self.advance(length)?.encode_utf16());
            if self.advance(1)? == "\"" {
                return Some(String::from_utf16_lossy(&units));
            }
            units.push(match self.advance(1)? {
                "u" => u16::from_str_radix(self.advance(4)?, 16).ok()?,
                "b" => 8,
                "t" => 9,
                "n" => 10,
                "f" => 12,
                "r" => 13,
                other => other.as_bytes()[0].into(),
            });
        }
    }

    fn advance(&mut self, length: usize) -> Option<&'a str> {
        let passed = self.rest.get(..length)?;
        self.rest = &self.rest[length..];
        Some(passed)
    }

    /// Skip white space, and then `wanted` if it comes next.
    fn take(&mut self, wanted: &str) -> bool {
        self.expect(wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Option<()> {
        self.rest = self.rest.trim_start();
        self.rest = self.rest.strip_prefix(wanted)?;
        Some(())
    }
}
