//! A struct of `Crdt`s as a `Crdt`.

use super::Crdt;
use crate::history::Update;

/// Implements [`Crdt`] for a struct of `Crdt`s, as a document with a field for each.
///
/// ```
/// use crdtkit::crdt::{ORSet, PNCounter, Scalar};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Post {
///     tags: ORSet<Scalar>,
///     likes: PNCounter,
/// }
/// crdtkit::document!(Post { tags: ORSet<Scalar>, likes: PNCounter });
///
/// crdtkit::Gate::of::<Post>().seeds(0..4).check();
/// ```
///
/// A field may be a document itself. The struct merges field by field, and sends whole states in
/// its own serde form. A field's deltas, encoding, state key and stable marks play no part in that, so gate a
/// type that has those by itself too.
#[macro_export]
macro_rules! document {
    ($name:ident { $($field:ident: $type:ty),+ $(,)? }) => {
        impl $crate::Crdt for $name {
            fn profile() -> $crate::Profile {
                $crate::Profile::of_fields(stringify!($name), [$((stringify!($field), $crate::subject::Behaviour::<$type>::profile())),+])
            }

            fn new(replica: u64) -> Self {
                Self { $($field: $crate::Crdt::new(replica)),+ }
            }

            fn update(&mut self, replica: u64, update: &$crate::Update) -> ::std::result::Result<::std::option::Option<Self>, $crate::Refusal> {
                $(if let ::std::option::Option::Some(update) = update.within::<$type>(stringify!($field)) {
                    return $crate::Crdt::update(&mut self.$field, replica, &update).map(|_| ::std::option::Option::None);
                })+
                ::std::result::Result::Err("the update names no field".into())
            }

            fn merge(&mut self, other: &Self) -> ::std::result::Result<(), $crate::Refusal> {
                $($crate::Crdt::merge(&mut self.$field, &other.$field)?;)+
                ::std::result::Result::Ok(())
            }

            fn read(&self) -> $crate::Value {
                $crate::Value::object([$((stringify!($field), $crate::Crdt::read(&self.$field))),+])
            }

            fn mirror(&self) -> ::std::option::Option<$crate::Value> {
                // The fields decide whether the document has this feature.
                $crate::subject::written::note_default::<Self>($crate::subject::written::Method::Mirror);
                $(let $field = $crate::Crdt::mirror(&self.$field);)+
                ($($field.is_some())||+).then(|| {
                    $crate::Value::object([$((stringify!($field), $field.unwrap_or_else(|| $crate::Crdt::read(&self.$field)))),+])
                })
            }

            fn compact(&mut self) {
                $($crate::Crdt::compact(&mut self.$field);)+
            }
        }
    };
}

impl Update {
    /// For [`document!`]: the update that the field of this name and type gets, if it is for that.
    #[doc(hidden)]
    pub fn within<T: Crdt>(&self, field: &str) -> Option<Self> {
        let Self::At { path, update } = self else {
            return None;
        };
        let rest = path.strip_prefix(&[field.to_owned()])?;
        let is_leaf = rest.is_empty()
            && !(matches!(update.action(), "create" | "delete")
                && T::profile().kind == crate::Kind::Document);
        Some(if is_leaf {
            (**update).clone()
        } else {
            Self::At {
                path: rest.into(),
                update: update.clone(),
            }
        })
    }
}
