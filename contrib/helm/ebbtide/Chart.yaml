apiVersion: v2
name: ebbtide
description: A Kubernetes descheduler that you can program in Lua.
type: application
version: 0.2.0
appVersion: "0.2.0"
