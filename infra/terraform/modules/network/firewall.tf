locals {
  groups = toset(["ray", "mlflow", "database", "nightly"])

  # All the traffic that is let in. Every source is one of the groups, never an address.
  flows = {
    ray_to_ray         = { from = "ray", to = "ray", ports = [1, 65535] }
    ray_to_mlflow      = { from = "ray", to = "mlflow", ports = [5000, 5000] }
    mlflow_to_database = { from = "mlflow", to = "database", ports = [5432, 5432] }
    nightly_to_ray     = { from = "nightly", to = "ray", ports = [8265, 8265] }
  }
}

resource "aws_security_group" "this" {
  for_each = local.groups
  name     = "${var.name}-${each.key}"
  vpc_id   = aws_vpc.this.id
}

resource "aws_security_group_rule" "ingress" {
  for_each                 = local.flows
  type                     = "ingress"
  security_group_id        = aws_security_group.this[each.value.to].id
  source_security_group_id = aws_security_group.this[each.value.from].id
  protocol                 = "tcp"
  from_port                = each.value.ports[0]
  to_port                  = each.value.ports[1]
}

resource "aws_security_group_rule" "egress" {
  for_each                 = local.flows
  type                     = "egress"
  security_group_id        = aws_security_group.this[each.value.from].id
  source_security_group_id = aws_security_group.this[each.value.to].id
  protocol                 = "tcp"
  from_port                = each.value.ports[0]
  to_port                  = each.value.ports[1]
}

# For AWS's own services, the corpus and pretrained encoders.
resource "aws_security_group_rule" "https" {
  for_each          = setsubtract(local.groups, ["database"])
  type              = "egress"
  security_group_id = aws_security_group.this[each.key].id
  cidr_blocks       = ["0.0.0.0/0"]
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
}

output "security_groups" {
  value      = { for name, group in aws_security_group.this : name => group.id }
  depends_on = [aws_security_group_rule.https]
}
