describe("node-taints", function()
  local function judge(with, ...)
    return plan({ rule = "node-taints", with = with, cluster = { ... } })
  end

  local function tainted(name, key, value, effect)
    local taints = { { key = key, value = value, effect = effect or "NoSchedule" } }
    return { node({ name = name, taints = taints }), pod({ name = name, node = name }) }
  end

  local cluster = {
    tainted("db", "dedicated", "db"),
    tainted("web", "dedicated", "web"),
    tainted("bare", "retiring"),
    tainted("soft", "busy", nil, "PreferNoSchedule"),
    tainted("lost", "unreachable", nil, "NoExecute"),
    pod({ name = "clean" }),
  }
  for _, case in ipairs({
    { "only NoSchedule by default", {}, { "db", "web", "bare" } },
    { "PreferNoSchedule on request", { prefer_no_schedule = true }, { "db", "web", "bare", "soft" } },
    { "a listed key, with any value", { taints = { "dedicated" } }, { "db", "web" } },
    { "a listed key and value", { taints = { "dedicated=db", "retiring" } }, { "db", "bare" } },
    { "no empty value, and no other effect", { taints = { "retiring=", "busy", "unreachable" } }, {} },
    { "no excluded key", { exclude_taints = { "dedicated" } }, { "bare" } },
    { "no excluded value", { taints = { "dedicated" }, exclude_taints = { "dedicated=db" } }, { "web" } },
  }) do
    it("counts " .. case[1], function()
      assert.evicts_exactly(judge(case[2], cluster), case[3])
    end)
  end

  it("names the first taint that the pod does not tolerate", function()
    local taints = { { key = "a", effect = "NoSchedule" }, { key = "b", value = "1", effect = "NoSchedule" } }
    local result = judge(
      {},
      node({ name = "node-1", taints = taints }),
      pod({ name = "half", spec = { tolerations = { { key = "a", operator = "Exists" } } } }),
      pod({ name = "all", spec = { tolerations = { { operator = "Exists" } } } })
    )
    assert.evicts_exactly(result, { "half" })
    assert.evicted(result, "half", { reason = "it does not tolerate the taint b=1:NoSchedule of node-1" })
  end)

  for _, key in ipairs({
    "node.kubernetes.io/unschedulable",
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/disk-pressure",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cilium.io/agent-not-ready",
    "ebs.csi.aws.com/agent-not-ready",
    "cni.istio.io/not-ready",
    "startup-taint.cluster-autoscaler.kubernetes.io/driver",
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/disrupted",
    "atlassian.com/escalator",
    "remediator.kubernetes.azure.com/unschedulable",
  }) do
    it("leaves " .. key .. " to whoever set it, unless the policy names it", function()
      assert.kept(judge({}, tainted("a", key)), "a")
      assert.evicted(judge({ taints = { key } }, tainted("a", key)), "a")
      assert.evicted(judge({ like_descheduler = true }, tainted("a", key)), "a")
    end)
  end

  it("tells the mark of an EKS upgrade from a node group's own taint", function()
    local key = "eks.amazonaws.com/nodegroup"
    assert.evicts_exactly(judge({}, tainted("old", key, "unschedulable"), tainted("db", key, "db")), { "db" })
  end)

  describe("with a soft taint", function()
    local function softly(...)
      local rules = { { use = "node-taints", with = { prefer_no_schedule = true } } }
      return plan({ policy = { rules = rules }, cluster = { ... } })
    end
    local soft = { { key = "on-demand", effect = "PreferNoSchedule" } }
    local function dear(name)
      return node({ name = name, taints = soft })
    end
    local function web(name, spec)
      return pod({ name = name, node = "dear", cpu = 3, spec = spec })
    end

    it("moves only as many pods as untainted nodes have room for", function()
      local big = node({ name = "dear", taints = soft, cpu = 8 })
      local result = softly(big, node({ name = "spot" }), web("a"), web("b"))
      assert.evicts_exactly(result, { "a" })
      assert.held(result, "b", { by = "fit" })
    end)

    it("does not move a pod to another tainted node", function()
      assert.held(softly(dear("dear"), dear("dear-too"), web("a")), "a", { by = "fit" })
    end)

    it("does not move a pod to a node that the autoscaler means to remove", function()
      local mark = { { key = "DeletionCandidateOfClusterAutoscaler", effect = "PreferNoSchedule" } }
      assert.held(softly(dear("dear"), node({ name = "idle", taints = mark }), web("a")), "a", { by = "fit" })
    end)

    it("keeps a pod whose own preferences would bring it back", function()
      local term =
        { matchExpressions = { { key = "kubernetes.io/hostname", operator = "In", values = { "dear" } } } }
      local near =
        { topologyKey = "kubernetes.io/hostname", labelSelector = { matchLabels = { app = "db" } } }
      local affinity = {
        nodeAffinity = {
          preferredDuringSchedulingIgnoredDuringExecution = { { weight = 1, preference = term } },
        },
        podAffinity = {
          preferredDuringSchedulingIgnoredDuringExecution = { { weight = 1, podAffinityTerm = near } },
        },
      }
      local db = pod({ name = "db", node = "dear", labels = { app = "db" }, owner = false })
      local fond = pod({ name = "a", node = "dear", spec = { affinity = affinity } })
      assert.held(
        softly(dear("dear"), node({ name = "spot" }), fond, db),
        "a",
        { by = "landing", reason = "on dear" }
      )
    end)
  end)

  it("keeps a pod whose template names the tainted node", function()
    local template = { spec = { nodeName = "a", containers = { { name = "main" } } } }
    local owner =
      object({ apiVersion = "apps/v1", kind = "ReplicaSet", name = "a", spec = { template = template } })
    local policy = { rules = { { use = "node-taints" } } }
    local others = { tainted("a", "retiring"), node({ name = "b" }) }
    assert.evicted(plan({ policy = policy, cluster = others }), "a")
    assert.held(plan({ policy = policy, cluster = { others, owner } }), "a", { by = "fit" })
  end)

  it("leaves finished pods", function()
    assert.kept(judge({}, cluster, pod({ name = "done", node = "db", phase = "Succeeded" })), "done")
  end)

  it("refuses an empty list of taints", function()
    assert.refused(function()
      judge({ taints = {} }, cluster)
    end, "taints")
  end)
end)

describe("node-taints' parameters", function()
  for _, key in ipairs({ "taints", "exclude_taints" }) do
    it("refuse an effect in " .. key .. ", with which nothing would match", function()
      assert.refused(function()
        plan({ rule = "node-taints", with = { [key] = { "a=b:NoSchedule" } }, cluster = {} })
      end, "without the effect")
    end)
  end
end)
