package api

import _ "embed" // For the document below.

// OpenAPI is the OpenAPI 3 description of the whole API, in YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte
