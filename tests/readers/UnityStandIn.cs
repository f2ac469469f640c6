// Just enough of Unity's editor API, as its reference documents it, to run the import script against.
//
// Usage: UnityStandIn.exe MODEL, with a ModelImporter as JSON on standard input. Runs every AssetPostprocessor, and
// prints the importer and the model.

using System;
using System.Linq;
using System.Reflection;
using System.Web.Script.Serialization;

namespace UnityEngine
{
    public class Object { public string name; }
    public class AnimationClip : Object { }
    public class AvatarMask : Object { }
    public class Mesh : Object { public Vector3[] vertices; public int[] triangles; }
    public class MeshCollider : Object { public bool convex; public Mesh sharedMesh; }
    public enum SendMessageOptions { RequireReceiver, DontRequireReceiver }
    public class AnimationEvent { public string functionName, stringParameter; public int intParameter; public float time; public SendMessageOptions messageOptions; }
    public static class Debug { public static void LogError(object message) { throw new Exception(message.ToString()); } }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 operator *(Vector3 v, float by) => new Vector3(v.x * by, v.y * by, v.z * by);
    }

    public class GameObject : Object
    {
        public Object[] components = { };
        public T GetComponent<T>() => components.OfType<T>().FirstOrDefault();
        public T AddComponent<T>() where T : Object, new() { var made = new T(); components = components.Concat(new[] { made }).ToArray(); return made; }
    }

    public static class Mathf
    {
        public static float Abs(float value) => Math.Abs(value);
        public static float Lerp(float from, float to, float share) => from + (to - from) * share;
    }

    public static class JsonUtility
    {
        public static T FromJson<T>(string text) => new JavaScriptSerializer().Deserialize<T>(text);
        public static string ToJson(object value) => new JavaScriptSerializer().Serialize(value);
    }
}

namespace UnityEditor
{
    using UnityEngine;

    public enum ModelImporterAnimationType { None, Legacy, Generic, Human }
    public enum ModelImporterAvatarSetup { NoAvatar, CreateFromThisModel, CopyFromOther }
    public enum ModelImporterAnimationCompression { Off, KeyframeReduction }
    public class ClipAnimationInfoCurve { public string name; }
    public class AssetImporter { public string userData = ""; }
    public static class AnimationUtility { public static void SetAdditiveReferencePose(AnimationClip clip, AnimationClip pose, float time) { } }

    public class ModelImporterClipAnimation
    {
        public string name, takeName;
        public float firstFrame, lastFrame, additiveReferencePoseFrame;
        public bool loopTime, hasAdditiveReferencePose;
        public AvatarMask maskSource;
        public AnimationEvent[] events;
        public ClipAnimationInfoCurve[] curves;
    }

    public class ModelImporter : AssetImporter
    {
        public string[] extraUserProperties = new string[0];
        public ModelImporterAnimationType animationType;
        public ModelImporterAvatarSetup avatarSetup;
        public ModelImporterAnimationCompression animationCompression = ModelImporterAnimationCompression.KeyframeReduction;
        public bool useFileScale, preserveHierarchy, optimizeBones = true, optimizeGameObjects, resampleCurves = true;
        public float globalScale = 1;
        public string motionNodeName = "";
        public string[] transformPaths = { };
        public ModelImporterClipAnimation[] clipAnimations = { }, defaultClipAnimations = { };
    }

    public class AssetImportContext
    {
        public void DependsOnSourceAsset(string path) { }
        public void AddObjectToAsset(string identifier, UnityEngine.Object made) { }
    }

    public class AssetPostprocessor
    {
        public string assetPath;
        public AssetImporter assetImporter;
        public AssetImportContext context = new AssetImportContext();
        public virtual uint GetVersion() => 0;

        static void Main(string[] words)
        {
            var importer = JsonUtility.FromJson<ModelImporter>(Console.In.ReadToEnd());
            var model = new GameObject();
            foreach (var step in new[] { "OnPreprocessModel", "OnPreprocessAnimation", "OnPostprocessModel" })
            {
                foreach (var type in Assembly.GetExecutingAssembly().GetTypes().Where(each => each.IsSubclassOf(typeof(AssetPostprocessor))))
                {
                    var script = (AssetPostprocessor)Activator.CreateInstance(type);
                    script.assetPath = words[0];
                    script.assetImporter = importer;
                    var method = type.GetMethod(step, BindingFlags.NonPublic | BindingFlags.Instance);
                    method.Invoke(script, method.GetParameters().Select(_ => (object)model).ToArray());
                }
            }
            Console.Write(JsonUtility.ToJson(new { importer, model }));
        }
    }
}
