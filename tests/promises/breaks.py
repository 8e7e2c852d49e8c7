"""What a program that was written against one surface could trip over in another."""

_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_RESTRICTIONS = ("pattern", "format", "positionalOnly")
_NESTED = ("items", "additionalProperties", "propertyNames")
_WIDER_NUMBERS = (("number", "integer"), ("float", "int"))
# Any other keyword must stay as it is.
_UNDERSTOOD = {*_UPPER, *_LOWER, *_RESTRICTIONS, *_NESTED, "type", "const", "default", "name"}
_UNDERSTOOD |= {"properties", "required", "order", "prefixItems"}


def _forms(schema, shapes):
    """A schema as plain alternatives, each of one type and at most one value."""
    if isinstance(schema, bool):
        return [{}] * schema
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf", "enum")}
    if "$ref" in schema:
        return [form | rest | {"name": schema["$ref"]} for form in _forms(shapes[schema["$ref"]], shapes)]
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return [rest | form for member in members for form in _forms(member, shapes)]
    return [rest | {"const": value} for value in schema["enum"]] if "enum" in schema else [rest]


def _kind(form):
    return form.get("properties", {}).get("kind", {}).get("const")


def _label(form):
    if "const" in form:
        return f"the value {form['const']!r}"
    return f"the kind {_kind(form)!r}" if _kind(form) else f"the type {form.get('type', 'any')}"


def _holds_type(wide, narrow):
    return wide.get("type") in (None, narrow.get("type")) or (wide["type"], narrow.get("type")) in _WIDER_NUMBERS


def _holds_value(wide, narrow):
    return ("const" not in wide or wide["const"] == narrow.get("const")) and _kind(wide) in (None, _kind(narrow))


class _Comparison:
    def __init__(self, old_shapes, new_shapes, is_input):
        self._old, self._new, self._is_input = old_shapes, new_shapes, is_input
        self._named = {}

    def of(self, old, new, where):
        olds, news, found = _forms(old, self._old), _forms(new, self._new), []
        for form in olds:
            if self._is_input:
                matches = [each for each in news if _holds_type(each, form) and _holds_value(each, form)]
            else:
                matches = [each for each in news if _holds_type(form, each) and _holds_value(each, form)]
            if matches:
                found += min((self._of_form(form, each, where) for each in matches), key=len)
            elif self._is_input:
                found.append(f"{where}: no longer takes {_label(form)}")
            elif "const" in form or "properties" in form:
                found.append(f"{where}: no longer gives {_label(form)}")
        # Clients must tolerate new values and kinds, but not null or a number where there was always text.
        if olds and not self._is_input:
            strange = [each for each in news if not any(_holds_type(form, each) for form in olds)]
            found += [f"{where}: may now give the type {each.get('type', 'any')}" for each in strange]
        return found

    def _of_form(self, old, new, where):
        found = self._of_keywords(old, new, where)
        if "name" not in old or "name" not in new:
            return found + self._of_parts(old, new, where)
        # Once for each pair of named shapes, which may contain themselves.
        if (pair := (old["name"], new["name"])) not in self._named:
            self._named[pair] = []
            self._named[pair] = self._of_parts(old, new, old["name"])
        return found + self._named[pair]

    def _of_keywords(self, old, new, where):
        changed = sorted((old.keys() | new.keys()) - _UNDERSTOOD) + ["default"] * ("default" in old)
        if self._is_input:
            changed += [key for key in _RESTRICTIONS if key in new]
            changed += [key for key in _UPPER if key in new and not new[key] >= old.get(key, float("inf"))]
            changed += [key for key in _LOWER if key in new and not new[key] <= old.get(key, -float("inf"))]
        said = ((key, *(repr(side[key]) if key in side else "absent" for side in (old, new))) for key in changed)
        return [f"{where}: {key} was {before}, is {after}" for key, before, after in said if before != after]

    def _of_parts(self, old, new, where):
        found, fields = [], new.get("properties", {})
        for name, schema in old.get("properties", {}).items():
            inner = f"{where} > {name}"
            found += self.of(schema, fields[name], inner) if name in fields else [f"{inner}: was removed"]
        before, after = set(old.get("required", ())), set(new.get("required", ()))
        if self._is_input:
            found += [f"{where} > {name}: is now required" for name in sorted(after - before)]
        else:
            found += [f"{where} > {name}: is now optional" for name in sorted((before - after) & fields.keys())]
        if new.get("order", [])[: len(order := old.get("order", []))] != order:
            found.append(f"{where}: the positional arguments were {order}, are {new.get('order', [])}")
        for key in _NESTED:
            if key in old or (key in new and self._is_input):
                found += self.of(old.get(key, {}), new.get(key, {}), f"{where} > {key}")
        for index, pair in enumerate(zip(old.get("prefixItems", ()), new.get("prefixItems", ()), strict=False)):
            found += self.of(*pair, f"{where} > {index}")
        return found


def breaks(old, new):
    """One sentence for each. Additions are none."""
    found, is_reshaped = [], old["shapes"] != new["shapes"]
    for part in ("accepts", "returns"):
        comparison = _Comparison(old["shapes"], new["shapes"], is_input=part == "accepts")
        for name, schema in old[part].items():
            if name not in new[part]:
                found.append(f"{name}: was removed")
            elif is_reshaped or schema != new[part][name]:
                found += comparison.of(schema, new[part][name], name)
    return list(dict.fromkeys(found))
