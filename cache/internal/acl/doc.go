// Package acl reads from a Windows access control list who else can change a
// file, and makes directories where nobody else can. It is empty on other systems.
package acl
