"""The models, by the name that recipes and bundles give them."""

from raysrl.models.contract import Spec
from raysrl.models.definitions.spec import DefinitionsSpec
from raysrl.models.joint.spec import JointSpec
from raysrl.models.multitask.spec import MultitaskSpec

ARCHITECTURES: dict[str, type[Spec]] = {
    JointSpec.architecture: JointSpec,
    DefinitionsSpec.architecture: DefinitionsSpec,
    MultitaskSpec.architecture: MultitaskSpec,
}
DEFAULT_ARCHITECTURE = JointSpec.architecture
