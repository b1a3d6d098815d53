//! A named value, as a trace shows and saves it.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::model::{Type, Value};
use crate::notation::{Dialect, b};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Binding {
    pub name: String,
    /// In the notation of the input.
    #[serde(rename = "value")]
    pub text: String,
    #[serde(skip)]
    pub structure: Structure,
}

/// What is known of a value beyond its text.
#[derive(Clone, Debug, PartialEq)]
pub enum Structure {
    /// Nothing: it is a string in the Informal Trace Format.
    Text,
    Itf(Json),
    /// Its ITF form takes about a kilobyte per element, so that is made only on demand.
    Typed(Value, Type),
}

impl Binding {
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> Binding {
        Binding { name: name.into(), text: text.into(), structure: Structure::Text }
    }

    pub fn of_value(name: &str, value: &Value, ty: &Type, dialect: &dyn Dialect) -> Binding {
        let structure = Structure::Typed(value.clone(), ty.clone());
        Binding { name: name.into(), text: dialect.print_value(value, ty), structure }
    }

    /// A CSP-M component is named after the process that it starts as, so there its value says nothing.
    pub fn is_self_evident(&self) -> bool {
        self.name == self.text
    }

    /// The value in the Informal Trace Format.
    pub fn itf(&self) -> Json {
        match &self.structure {
            Structure::Text => json!(self.text),
            Structure::Itf(itf) => itf.clone(),
            Structure::Typed(value, ty) => itf(value, ty),
        }
    }
}

fn itf(value: &Value, ty: &Type) -> Json {
    match (value, ty) {
        (Value::Bool(truth), _) => json!(truth),
        (Value::Int(number), _) => json!({ "#bigint": number.to_string() }),
        (Value::Str(text), _) => json!(**text),
        (Value::Pair(sides), Type::Pair(types)) => {
            json!({ "#tup": [itf(&sides.0, &types.0), itf(&sides.1, &types.1)] })
        }
        (Value::Record(values), Type::Record(fields)) => {
            values.iter().zip(&**fields).map(|(value, (name, ty))| (&**name, itf(value, ty))).collect()
        }
        (Value::Set(elements), _) => {
            json!({ "#set": elements.iter().map(|element| itf(element, ty.element())).collect::<Json>() })
        }
        (Value::Symbolic(_), _) => json!({ "#unserializable": b::print_value(value, ty) }),
        _ => json!(b::print_value(value, ty)),
    }
}
