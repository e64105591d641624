# `make dist` adds the version. This folder is not a collection until then: it has no binaries.
namespace: interlock
name: cluster
readme: README.md
authors: [Interlock]
description: Modules and runbooks that make the unsafe order of cluster operations impossible
tags: [infrastructure, linux, system, etcd, kubernetes]
