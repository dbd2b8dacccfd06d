locals {
  groups = toset(["ray", "mlflow", "database", "nightly"])

  # All the traffic that is let in. Every source is one of the groups, never an address.
  flows = {
    ray_to_ray         = { from = "ray", to = "ray", port = null }
    ray_to_mlflow      = { from = "ray", to = "mlflow", port = 5000 }
    mlflow_to_database = { from = "mlflow", to = "database", port = 5432 }
    nightly_to_ray     = { from = "nightly", to = "ray", port = 8265 }
  }
}

resource "aws_security_group" "this" {
  for_each = local.groups
  name     = "${var.name}-${each.key}"
  vpc_id   = aws_vpc.this.id
}

resource "aws_vpc_security_group_ingress_rule" "flow" {
  for_each                     = local.flows
  security_group_id            = aws_security_group.this[each.value.to].id
  referenced_security_group_id = aws_security_group.this[each.value.from].id
  ip_protocol                  = each.value.port == null ? "-1" : "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_egress_rule" "flow" {
  for_each                     = local.flows
  security_group_id            = aws_security_group.this[each.value.from].id
  referenced_security_group_id = aws_security_group.this[each.value.to].id
  ip_protocol                  = each.value.port == null ? "-1" : "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

# For AWS's own services, the corpus and pretrained encoders.
resource "aws_vpc_security_group_egress_rule" "https" {
  for_each          = setsubtract(local.groups, ["database"])
  security_group_id = aws_security_group.this[each.key].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

output "security_groups" {
  value      = { for name, group in aws_security_group.this : name => group.id }
  depends_on = [aws_vpc_security_group_egress_rule.https]
}
