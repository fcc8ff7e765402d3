//! `#[derive(Listener)]`: every field, in order.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Generics, Ident, Member, Path, Result, Type, parse_quote};

use super::expand::{block_sign, listener, load};
use super::{framework, private, with_error};

/// A struct, or one variant of an enum: its path, and its listeners.
type Shape<'a> = (TokenStream, Vec<(Member, &'a Type)>);

pub(crate) fn derive(input: TokenStream) -> TokenStream {
    let input = match syn::parse2::<DeriveInput>(input) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let (mut is_part, mut path) = (false, None);
    let mut attributes = input.attrs.iter().filter(|attribute| attribute.path().is_ident("listener"));
    let options = attributes.try_for_each(|attribute| {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("crate") {
                path = Some(meta.value()?.call(Path::parse_mod_style)?);
            } else if meta.path.is_ident("own_handlers") {
                is_part = true;
            } else {
                return Err(meta.error(
                    "unknown option; on a type, `#[listener]` takes `own_handlers` and `crate = path`",
                ));
            }
            Ok(())
        })
    });
    framework::expand("Listener", path, || match options.and_then(|()| shapes(&input)) {
        Ok(shapes) => expand(&input, &shapes, is_part),
        Err(error) => with_error(expand(&input, &[(quote!(_), Vec::new())], is_part), error),
    })
}

fn shapes(input: &DeriveInput) -> Result<Vec<Shape<'_>>> {
    match &input.data {
        Data::Struct(data) => Ok(vec![(quote!(Self), listeners(&data.fields, false)?)]),
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let (name, are_skipped) = (&variant.ident, is_skipped(&variant.attrs, "a variant")?);
                Ok((quote!(Self::#name), listeners(&variant.fields, are_skipped)?))
            })
            .collect(),
        Data::Union(_) => {
            Err(Error::new_spanned(&input.ident, "`Listener` is derived for a struct or an enum"))
        }
    }
}

fn listeners(fields: &syn::Fields, are_all_skipped: bool) -> Result<Vec<(Member, &Type)>> {
    let mut listeners = Vec::new();
    for (member, field) in fields.members().zip(fields) {
        if !is_skipped(&field.attrs, "a field")? && !are_all_skipped {
            listeners.push((member, &field.ty));
        }
    }
    Ok(listeners)
}

fn is_skipped(attributes: &[Attribute], place: &str) -> Result<bool> {
    let mut is_given = false;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("listener")) {
        attribute.parse_nested_meta(|meta| {
            is_given = meta.path.is_ident("skip");
            is_given
                .then_some(())
                .ok_or_else(|| meta.error(format!("unknown option; on {place}, `#[listener]` takes `skip`")))
        })?;
    }
    Ok(is_given)
}

/// Whether a type names nothing but data of the standard library's, and ours. It only picks the error's advice.
fn is_plain_data(tokens: TokenStream) -> bool {
    const NAMES: &str = "std sync atomic collections time path fs io net static str bool char f32 f64 \
        i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize String PathBuf Duration Instant SystemTime File BufWriter \
        TcpListener TcpStream Condvar Option Box Arc Vec VecDeque HashMap HashSet BTreeMap BTreeSet Mutex RwLock OnceLock \
        Jvmti MethodId MethodName PerThread Subscription";
    tokens.into_iter().all(|token| match token {
        TokenTree::Group(group) => is_plain_data(group.stream()),
        TokenTree::Ident(name) => {
            name.to_string().starts_with("Atomic") || NAMES.split(' ').any(|known| name == known)
        }
        TokenTree::Punct(_) | TokenTree::Literal(_) => true,
    })
}

/// Every use of a field's type is this same path, so that a wrong type gives one error.
fn as_listener(ty: &Type) -> TokenStream {
    let private = private(ty.span());
    if is_plain_data(ty.to_token_stream()) {
        quote_spanned!(ty.span()=> <#ty as #private::DataField>)
    } else {
        quote_spanned!(ty.span()=> <#ty as #private::Listener<false>>)
    }
}

/// Calls `method` of each listener that `__owner` has.
fn for_each_field(shapes: &[Shape<'_>], method: &TokenStream, argument: &TokenStream) -> TokenStream {
    let arms = shapes.iter().map(|(path, fields)| {
        if path.to_string() == "_" {
            return quote!(_ => {});
        }
        let names: Vec<_> = (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
        let (members, listeners) =
            (fields.iter().map(|(member, _)| member), fields.iter().map(|(_, ty)| as_listener(ty)));
        quote!(#path { #(#members: ref #names,)* .. } => { #(#listeners::#method(#names, #argument);)* })
    });
    quote!(match *__owner { #(#arms)* })
}

/// With `is_part`, the author says that there is a `#[jvmti_listener]` block, which makes the type a listener.
fn expand(input: &DeriveInput, shapes: &[Shape<'_>], is_part: bool) -> TokenStream {
    let (private, name) = (private(Span::call_site()), &input.ident);
    let types: Vec<_> = shapes.iter().flat_map(|(_, fields)| fields).map(|(_, ty)| *ty).collect();
    let (plain_generics, type_generics, plain_clause) = input.generics.split_for_impl();
    let ty = quote!(#name #type_generics);
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#ty: 'static));
        predicates
            .extend(types.iter().map::<syn::WherePredicate, _>(|ty| parse_quote!(#ty: #private::Listener)));
    }
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let plans = types.iter().map(|ty| as_listener(ty));
    let (register, dispatch) = (
        for_each_field(shapes, &quote!(register), &quote!(__tree)),
        for_each_field(shapes, &quote!(dispatch), &quote!(__delivery)),
    );
    let (tree, delivery) =
        (quote!(__tree: &mut #private::Tree<'__a>), quote!(__delivery: &mut #private::Delivery<'_, __Event>));
    let is_generic = !generics.params.is_empty();
    let has_block = if is_generic { has_block_beside(name) } else { quote!(<#ty>::__HAS_BLOCK) };
    let marker = if is_generic && !is_part {
        quote!(DerivedFields::<{ #has_block }>)
    } else {
        quote!(DerivedFields::<true>)
    };
    let listener = (!is_part).then(|| listener_unless_block(&ty, generics.clone(), &has_block));
    quote! {
        impl #plain_generics #ty #plain_clause {
            pub(crate) const __FIELDS: #private::#marker = #private::#marker;
        }

        // The fields' types may say `Self`, so they are named only in the type's own `impl`.
        impl #impl_generics #ty #where_clause {
            const __PLAN: #private::Plan = #private::Plan::of(&[#(#plans::PLAN),*]);

            fn __register<'__a>(__owner: &'__a Self, #tree) { #register }

            #[inline(always)]
            fn __dispatch<__Event: #private::Event>(__owner: &Self, #delivery) { #dispatch }
        }

        impl #impl_generics #private::Fields<#ty> for #private::#marker #where_clause {
            const PLANS: &'static [#private::Plan] = &[<#ty>::__PLAN];

            fn register<'__a>(self, __owner: &'__a #ty, #tree) { <#ty>::__register(__owner, __tree) }

            #[inline(always)]
            fn dispatch<__Event: #private::Event>(self, __owner: &#ty, #delivery) { <#ty>::__dispatch(__owner, __delivery) }
        }

        #listener
    }
}

/// A constant in a generic type's `impl` header cannot ask the type, so it looks for the block's sign in the module.
fn has_block_beside(name: &Ident) -> TokenStream {
    let (private, sign) = (private(Span::call_site()), block_sign(name));
    quote!({
        const #sign: &str = "";
        // The glob hides the constant above, if the module has one of that name. It may have come from another module.
        #private::is_same({ use self::*; #sign }, ::core::module_path!())
    })
}

/// The compiler sets this aside where the constant `has_block` is true.
fn listener_unless_block(ty: &TokenStream, mut generics: Generics, has_block: &TokenStream) -> TokenStream {
    let (private, arguments) = (private(Span::call_site()), quote!(<__HAS_BLOCK>));
    let listener = listener(&arguments, ty, &generics, &quote!(plans), "", &[]);
    generics.make_where_clause().predicates.push(parse_quote!(for<'__a> Self: #private::IsFalse #arguments));
    let load = load(ty, &generics);
    quote! {
        const _: () = {
            use #private::NoBlock as _;
            const __HAS_BLOCK: bool = #has_block;
            #listener
            #load
        };
    }
}
