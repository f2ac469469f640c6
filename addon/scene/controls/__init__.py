"""Write game clips to the controls of the animator's rig, and give a plain rig controls to write to."""
