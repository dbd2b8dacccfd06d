"""The models, by the name that recipes and bundles give them."""

from raysrl.models.contract import Schema
from raysrl.models.definitions.schema import DefinitionsSchema
from raysrl.models.joint.schema import JointSchema
from raysrl.models.multitask.schema import MultitaskSchema

ARCHITECTURES: dict[str, type[Schema]] = {
    JointSchema.architecture: JointSchema,
    DefinitionsSchema.architecture: DefinitionsSchema,
    MultitaskSchema.architecture: MultitaskSchema,
}
DEFAULT_ARCHITECTURE = JointSchema.architecture
