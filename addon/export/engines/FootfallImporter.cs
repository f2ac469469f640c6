// Applies Footfall sidecars in Unity. Keep one copy anywhere under Assets, and each sidecar beside its model.
//
// Sets a Generic rig with its root, keeps the IK targets and every key, and sets loops, additive references and
// events. Markers and events call FootfallEvent(string name) on the Animator's GameObject, if it has that method.

#if UNITY_EDITOR
using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

public class FootfallImporter : AssetPostprocessor
{
    const int Version = 1;

    [Serializable] public class Mark { public string name; public float phase; }
    [Serializable] public class Additive { public string reference, reference_clip; }
    [Serializable] public class Clip { public string name; public bool loop; public Additive additive; public Mark[] markers, events; }
    [Serializable] public class Sidecar { public string format, root; public int version; public bool root_motion; public Clip[] clips; }

    Sidecar Read()
    {
        var path = assetPath + ".json";
        if (!File.Exists(path)) return null;
        var sidecar = JsonUtility.FromJson<Sidecar>(File.ReadAllText(path));
        if (sidecar.format != "footfall-sidecar") return null;
        context.DependsOnSourceAsset(path);
        if (sidecar.version <= Version) return sidecar;
        Debug.LogError($"{path} is newer than FootfallImporter.cs. Export the script again.");
        return null;
    }

    void OnPreprocessModel()
    {
        if (Read() == null) return;
        var importer = (ModelImporter)assetImporter;
        importer.animationType = ModelImporterAnimationType.Generic;
        importer.avatarSetup = ModelImporterAvatarSetup.CreateFromThisModel;
        importer.useFileScale = true;
        importer.preserveHierarchy = true;
        importer.optimizeBones = false;
        importer.optimizeGameObjects = false;
        importer.animationCompression = ModelImporterAnimationCompression.Off;
    }

    void OnPreprocessAnimation()
    {
        var sidecar = Read();
        if (sidecar == null) return;
        var importer = (ModelImporter)assetImporter;
        importer.motionNodeName = sidecar.root_motion
            ? importer.transformPaths.FirstOrDefault(path => path.Split('/').Last() == sidecar.root) ?? ""
            : "";
        var takes = importer.defaultClipAnimations;
        foreach (var take in takes)
        {
            var record = sidecar.clips.FirstOrDefault(clip => clip.name == take.takeName);
            if (record == null) continue;
            take.loopTime = record.loop;
            take.hasAdditiveReferencePose = record.additive?.reference == "first_frame";
            take.additiveReferencePoseFrame = take.firstFrame;
            // An importer counts an event's time from 0 to 1.
            take.events = record.markers.Concat(record.events).OrderBy(mark => mark.phase).Select(mark =>
                new AnimationEvent
                {
                    functionName = "FootfallEvent",
                    stringParameter = mark.name,
                    time = mark.phase,
                    messageOptions = SendMessageOptions.DontRequireReceiver,
                }).ToArray();
        }
        importer.clipAnimations = takes;
    }

    readonly System.Collections.Generic.Dictionary<string, AnimationClip> imported = new();

    // A reference pose in another clip can be set only once both have been imported.
    void OnPostprocessAnimation(GameObject model, AnimationClip clip)
    {
        var sidecar = Read();
        if (sidecar == null) return;
        imported[clip.name] = clip;
        foreach (var record in sidecar.clips.Where(each => each.additive?.reference == "rest"))
        {
            if (imported.TryGetValue(record.name, out var additive)
                && imported.TryGetValue(record.additive.reference_clip ?? "", out var pose))
            {
                AnimationUtility.SetAdditiveReferencePose(additive, pose, 0);
            }
        }
    }
}
#endif
