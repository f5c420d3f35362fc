from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.missions import cut_missions
from cohelm_offline.importing.roles import assign_roles


def cut_mission(recording):
    """The mission of a file that holds one."""
    [mission] = cut_missions(recording, assign_roles(recording, Lab()))
    return mission
