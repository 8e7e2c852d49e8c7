"""Everything that a program can depend on, each as a JSON Schema, so that one comparison serves them all.

A command or a function is an object whose properties are its flags or parameters. `order` lists the positional ones.
"""

import ast
import inspect
import json
import pkgutil
import re
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import typer
import yaml

import cairn
from cairn import contract
from cairn.api.openapi import document
from cairn.api.routes import api_routes
from cairn.bridge.routes import bridge_routes
from cairn.canvas.routes import canvas_routes
from cairn.cli.main import build
from cairn.contract import tools, toolsets
from cairn.contract.errors import CODES
from cairn.harness.clients.catalog import clients
from cairn.harness.hooks import protocol
from cairn.harness.hooks.place import REACH_OPTIONS
from cairn.ingest import registry, source
from cairn.service.app import _health_routes
from cairn.service.settings import Settings

ROOT = Path(__file__).parents[2]
_PROSE = ("title", "description", "discriminator", "examples")
_TYPE_MODULES = ("facts", "notes", "graph", "review", "tiers", "lessons", "sources", "requests", "responses")
_PLUGIN_NAMES = ("Options", "Piece", "Problem", "Expected", "Source", "SourceError")
# Tuning: past these a client is asked to retry, or to go on with a cursor.
_NOT_PROMISED = ("QUEUE_", "GROUP_", "SHOWN_", "TIDY_EXAMINED_")


def _shape(schema):
    """Without its prose, and with short references."""
    if isinstance(schema, list):
        return [_shape(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    shape = {name: value for name, value in schema.items() if name not in _PROSE}
    for name, value in shape.items():
        if name == "properties":
            shape[name] = {field: _shape(inner) for field, inner in value.items()}
        elif name == "$ref":
            shape[name] = value.rpartition("/")[2]
        elif name not in ("default", "const", "enum"):
            shape[name] = _shape(value)
    return shape


def _fields(properties, required=(), order=()):
    shape = {"properties": properties, "required": list(required), "order": list(order)}
    return {name: value for name, value in shape.items() if value}


def _http(paths):
    accepts, returns = {}, {}
    for role in (api_routes, bridge_routes, canvas_routes, _health_routes):
        for route in role(Mock()).routes:
            # The pages' own files change with the pages.
            accepts |= {f"route {each} {route.path}": {} for each in route.methods if "/web/" not in route.path}
    for path, methods in paths.items():
        for method, operation in methods.items():
            name, given = f"route {method.upper()} {path}", operation.get("parameters", [])
            parts = {f"?{each['name']}": _shape(each["schema"]) for each in given}
            required = [f"?{each['name']}" for each in given if each.get("required")]
            if body := operation.get("requestBody"):
                parts["body"] = _shape(body["content"]["application/json"]["schema"])
                required.append("body")
            accepts[name] = _fields(parts, required)
            content = operation["responses"]["200"]["content"]
            returns[name] = _fields({media: _shape(each.get("schema", {})) for media, each in content.items()})
    returns |= {f"rejection {code}": {"remedy": remedy, "status": status} for code, (remedy, status) in CODES.items()}
    return accepts, returns


def _limits():
    found = {}
    for module in pkgutil.walk_packages(contract.__path__, "cairn.contract."):
        found |= {name: value for name, value in vars(import_module(module.name)).items() if isinstance(value, int)}
    return {
        f"limit {name}": {"maximum" if name.endswith("MAX") else "default": value}
        for name, value in found.items()
        if re.fullmatch(r"[A-Z]\w+_(MAX|DEFAULT)", name) and not name.startswith(_NOT_PROMISED)
    }


def _tools():
    listed = ((name, tool) for name in toolsets.INSTRUCTIONS for tool in toolsets.listing(name))
    return {f"tool {name}/{tool['name']}": _shape(tool["inputSchema"]) for name, tool in listed}


def _parameter(parameter):
    shape = _annotation(parameter.type_descriptor.annotation)
    bounds = {"minimum": parameter.min, "maximum": parameter.max}
    shape |= {bound: value for bound, value in bounds.items() if value is not None}
    return shape if parameter.required else shape | {"default": json.loads(json.dumps(parameter.default, default=str))}


def commands(command, name="cairn"):
    properties, required, order = {}, [], []
    for parameter in command.params:
        is_argument = parameter.param_type_name == "argument"
        spellings = [parameter.name.upper()] if is_argument else [*parameter.opts, *parameter.secondary_opts]
        properties |= dict.fromkeys(spellings, _parameter(parameter))
        required += spellings[:1] * parameter.required
        order += spellings * is_argument
    found = {f"command {name}": _fields(properties, required, order)}
    for word, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{name} {word}")
    return found


def _choices():
    """What the command line takes as plain text, or reads without typer. Clients' configurations hold these."""
    choices = {
        "clients": clients(),
        "hook clients": protocol.NAMES,
        "hook events": protocol.EVENTS,
        "hook options": [option.rstrip("=") for option in REACH_OPTIONS],
        "MCP protocols": tools.PROTOCOL_VERSIONS,
        "sources": registry.names(),
        "source entry points": [registry.GROUP],
        "pre-commit hooks": [hook["id"] for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())],
    }
    return {f"choice of {name}": {"type": "string", "enum": sorted(values)} for name, values in choices.items()}


def _settings():
    code = "".join(path.read_text() for path in (ROOT / "services").rglob("*.py"))
    found = {f"setting {name}": {} for name in re.findall(r'"(CAIRN_\w+)"', code)}
    declared = Settings.model_json_schema()["properties"]
    found |= {f"setting CAIRN_{name.upper()}": _shape(schema) for name, schema in declared.items()}
    for name, default in re.findall(r"\$\{(CAIRN_\w+)(?::-([^}$]*))?", (ROOT / "compose.yaml").read_text()):
        found.setdefault(f"compose {name}", {}).update({"default": default} if default else {})
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    shapes = {name: {"default": each["default"]} if "default" in each else {} for name, each in inputs.items()}
    return found | {"action.yml": _fields(shapes, [name for name, each in inputs.items() if each.get("required")])}


def _members(node):
    if isinstance(node, ast.BinOp):
        return _members(node.left) + _members(node.right)
    if isinstance(node, ast.Subscript) and ast.unparse(node.value) == "Literal":
        return [{"type": "str", "enum": [each.value for each in getattr(node.slice, "elts", [node.slice])]}]
    return [{} if ast.unparse(node) == "Any" else {"type": ast.unparse(node)}]


def _annotation(annotation):
    """By the names of its types, wherever they are imported from."""
    if annotation is inspect.Parameter.empty:
        return {}
    bare = annotation.__origin__ if hasattr(annotation, "__metadata__") else annotation
    written = getattr(bare, "__forward_arg__", bare)
    written = written if isinstance(written, str) else inspect.formatannotation(written)
    members = _members(ast.parse(re.sub(r"\b(\w+\.)+(?=\w)", "", written), mode="eval").body)
    return members[0] if len(members) == 1 else {"anyOf": members}


def signature(function):
    properties, required, order = {}, [], []
    for each in inspect.signature(function).parameters.values():
        if each.name in ("self", "cls"):
            continue
        name = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, each.name)
        properties[name] = _annotation(each.annotation)
        if each.kind is each.POSITIONAL_ONLY:
            properties[name]["positionalOnly"] = True
        if each.default is not each.empty:
            properties[name]["default"] = repr(each.default)
        elif name == each.name:
            required.append(name)
        order += [name] * (each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))
    return _fields(properties, required, order)


def python_class(name, kind, example=None):
    """`example` is an instance, for the attributes that its constructor sets."""
    own = [base for base in kind.__mro__ if base.__module__.partition(".")[0] == kind.__module__.partition(".")[0]]
    members = {member: value for base in reversed(own) for member, value in vars(base).items()}
    members |= dict.fromkeys(vars(example)) if example is not None else {}
    members = {each: value for each, value in members.items() if each[0] != "_" or each in ("__enter__", "__exit__")}
    bases = [f"is a {base.__name__}" for base in own[1:] if issubclass(base, Exception)]
    abstract = sorted(getattr(kind, "__abstractmethods__", ()))
    accepts, returns = {name: _fields({each: {} for each in [*sorted(members), *bases]}, abstract)}, {}
    if any({"__init__", "__new__"} & vars(base).keys() for base in own):
        accepts[f"{name}()"] = signature(kind)
    for member, value in members.items():
        if inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
            accepts[f"{name}.{member}()"] = shape = signature(method := getattr(kind, member))
            returns[f"{name}.{member}()"] = _annotation(inspect.signature(method).return_annotation)
            if abstract:
                # Cairn calls a plug-in's override, so even an optional parameter more would break it.
                shape["calledWith"] = list(shape.get("properties", ()))
    return accepts, returns


def _type_names(module):
    body = ast.parse(inspect.getsource(import_module(f"cairn.contract.{module}"))).body
    names = [each.name for each in body if isinstance(each, ast.ClassDef)]
    names += [ast.unparse(each.targets[0]) for each in body if isinstance(each, ast.Assign)]
    return _fields({name: {} for name in sorted(names) if re.fullmatch(r"[A-Z][a-z]\w*", name)})


def _python():
    public = {f"cairn.{name}": getattr(cairn, name) for name in cairn.__all__}
    public |= {f"cairn.ingest.source.{name}": getattr(source, name) for name in _PLUGIN_NAMES}
    # Making a client opens no connection.
    examples = {cairn.Client: cairn.Client("http://127.0.0.1"), cairn.Rejected: cairn.Rejected("conflict", "")}
    examples[source.Source] = type("Example", (source.Source,), {"read": None})(source.Options(ROOT))
    accepts, returns = {f"python cairn.contract.{module}": _type_names(module) for module in _TYPE_MODULES}, {}
    for name, value in public.items():
        if inspect.isclass(value):
            taken, given = python_class(f"python {name}", value, examples.get(value))
            accepts, returns = accepts | taken, returns | given
        else:
            accepts[f"python {name}{'()' * callable(value)}"] = signature(value) if callable(value) else {}
    return accepts, returns


def surface():
    """What Cairn `accepts` may only widen. What it `returns` may only gain. Both refer to `shapes`."""
    openapi = document()
    (routes, responses), (functions, results) = _http(openapi["paths"]), _python()
    command_line = commands(typer.main.get_command(build())) | _choices()
    parts = {
        "accepts": routes | _limits() | _tools() | command_line | _settings() | functions,
        "returns": responses | results,
        "shapes": {name: _shape(schema) for name, schema in openapi["components"]["schemas"].items()},
    }
    return {name: dict(sorted(part.items())) for name, part in parts.items()}
