// Package contract holds a real gateway to its OpenAPI description: every
// route is documented, and every operation's requests and answers fit it.
package contract
