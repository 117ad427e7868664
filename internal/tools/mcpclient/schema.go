package mcpclient

import (
	"encoding/json"
	"maps"
	"strings"
)

// objectSchema makes a schema that providers take: a plain object at the top, and items for every array.
// That may loosen it, but the server still checks its arguments.
func objectSchema(given any) json.RawMessage {
	schema, properties := map[string]any{}, map[string]any{}
	root := object(given)
	maps.Copy(schema, root)
	if _, refers := root["$ref"]; refers {
		maps.Copy(schema, resolve(root, root))
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			maps.Copy(properties, object(resolve(root, object(branch))["properties"]))
		}
	}
	maps.Copy(properties, object(schema["properties"]))
	for _, keyword := range []string{"$schema", "$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"} {
		delete(schema, keyword)
	}
	if _, isList := schema["required"].([]any); !isList {
		delete(schema, "required")
	}
	schema["type"], schema["properties"] = "object", properties
	addItems(schema)
	// It was decoded from JSON, so it encodes.
	encoded, _ := json.Marshal(schema)
	return encoded
}

func object(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

// resolve follows one reference within root.
func resolve(root, schema map[string]any) map[string]any {
	reference, _ := schema["$ref"].(string)
	path, local := strings.CutPrefix(reference, "#/")
	if !local {
		return schema
	}
	for step := range strings.SplitSeq(path, "/") {
		root = object(root[step])
	}
	return root
}

func addItems(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			addItems(item)
		}
	case map[string]any:
		if value["type"] == "array" && value["items"] == nil {
			value["items"] = map[string]any{}
		}
		for _, field := range value {
			addItems(field)
		}
	}
}
